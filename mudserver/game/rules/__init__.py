"""The game that plays worlds written in rules. docs/writing-rules.md has the language.

tables      what a file of rules holds
plan        a world file
source      those tables, parsed
checks      a builder's mistakes
operators   rules, compiled
book        a whole world, compiled
mechanics   the facts, and the rules that change them
sight       what each player senses of that
naming      what things are called
reading     what typed words mean
narration   the prose of what happens
scenery     the prose of what is there
verbs       the commands that every world has
engine      the Game
"""

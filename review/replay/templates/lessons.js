// What the debrief says of a step, shown beside it.

const linkedFrom = (link) => numbered(Number(link.hash.slice(4)));
const lessons = [...document.querySelectorAll("#debrief .lesson")].map((article) => ({
  article,
  index: linkedFrom(article.querySelector("h3 a")),
}));

const gravestMistake = () => lessons.find(({ article }) => article.matches(".mistake"))?.index;

function showLessons(index) {
  const here = lessons.filter((lesson) => lesson.index === index);
  byId("verdict")?.replaceChildren(...here.map(({ article }) => article.cloneNode(true)));
}

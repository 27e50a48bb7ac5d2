"use strict";

function followPointer(element, moved) {
  const share = (event) => {
    const box = element.getBoundingClientRect();
    moved(Math.min(Math.max(100 * (event.clientX - box.left) / box.width, 0), 100), event);
  };
  element.addEventListener("pointerdown", share);
  element.addEventListener("pointermove", share);
}

function setUpSplit(split) {
  const slider = split.querySelector("input");
  const move = (percent) => split.style.setProperty("--split", `${slider.value = percent}%`);
  slider.addEventListener("input", () => move(slider.value));
  split.addEventListener("pointerdown", (event) => split.setPointerCapture(event.pointerId));
  followPointer(split, (percent, event) => event.buttons && move(percent));
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function setUpCamera(section) {
  const { moments, stretches } = JSON.parse(section.querySelector("script").textContent);
  const viewer = section.querySelector(".viewer"), here = section.querySelector(".here");
  const rows = [...section.querySelectorAll("tr[data-stretch]")];
  stretches.forEach((stretch, index) => stretch.picture = rows[index].querySelector("img")?.src);

  function show(moment) {
    viewer.hidden = false;
    viewer.classList.toggle("blank", !moment.picture);
    if (moment.picture) viewer.querySelector("img").src = moment.picture;
    viewer.querySelector("b").textContent = moment.title;
    Object.assign(viewer.querySelector("span"), {
      textContent: moment.problem ?? "usable", className: moment.problem ? "poor" : "good",
    });
    viewer.querySelector("dl").replaceChildren(...moment.values.map(([name, text]) => {
      const pair = element("div", "");
      pair.append(element("dt", name), element("dd", text));
      pair.classList.toggle("wide", name.length + text.length > 20);
      return pair;
    }));
    for (const cursor of section.querySelectorAll(".cursor")) {
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, `${moment.x}%`);
    }
    here?.removeAttribute("cx");
    if (moment.spot) {
      here.setAttribute("cx", `${moment.spot[0]}%`);
      here.setAttribute("cy", `${moment.spot[1] / 0.75}%`);
    }
    rows.forEach((row, index) => row.classList.toggle("pointed", stretches[index] === moment));
  }

  // The nearest moment that the page holds and that is on the same side of a stretch's edge.
  function momentAt(x, pixel) {
    const holds = ([from, to], place, slack = 0) => from - slack <= place && place < to + slack;
    const spanOf = (stretch) => stretch.spans.find((span) => holds(span, x, pixel));
    const stretch = stretches.find(spanOf), span = stretch && spanOf(stretch);
    const alike = moments.filter((each) => span ? each.problem && holds(span, each.x) : !each.problem);
    if (stretch) alike.push(stretch);
    const distance = (each) => Math.abs(each.x - x);
    return (alike.length ? alike : moments).reduce((a, b) => distance(b) < distance(a) ? b : a);
  }

  for (const plot of section.querySelectorAll(".plot")) {
    followPointer(plot, (x) => show(momentAt(x, 100 / plot.getBoundingClientRect().width)));
  }
  for (const target of section.querySelectorAll("[data-stretch]")) {
    for (const event of ["pointerenter", "focus"]) {
      target.addEventListener(event, () => show(stretches[target.dataset.stretch]));
    }
  }
  show(moments.find((moment) => !moment.problem) ?? moments[0]);
}

document.querySelectorAll(".split").forEach(setUpSplit);
for (const section of document.querySelectorAll(".camera")) {
  if (section.querySelector(".viewer")) setUpCamera(section);
}

"use strict";

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;

// Strings among the children become text nodes, so nothing from the web is ever read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function dot(colour) {
  const made = element("span", { className: "dot" });
  made.style.background = colour;
  return made;
}

function address(url) {
  const link = /^https?:\/\//.test(url) ? { href: url, target: "_blank", rel: "noreferrer noopener" } : {};
  return element("p", { className: "address" }, element("a", link, url));
}

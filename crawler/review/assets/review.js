const NUMBERED_TOPICS = 9;
const KEYS = { y: "agree", Enter: "agree", s: "skip", u: "undo", r: "relabel" };
let state, busy = false;

// Keys are ignored while an answer is on its way, so that none can fall on a page that has not been seen.
async function send(action, values = {}) {
  if (busy) return;
  busy = true;
  let problem;
  try {
    const reply = await fetch(action, {
      method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values),
    });
    ({ problem, ...state } = await reply.json());
    show();
  } catch {
    problem = "Not saved: `linkscent review` does not answer. Start it again, and open the address that it prints.";
  }
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  busy = false;
}

const answer = (topic) => state.page && send("answer", { key: state.page.key, topic });

function choice({ name, colour }, at) {
  const key = at === state.classes.length - 1 ? "0" : at < NUMBERED_TOPICS ? `${at + 1}` : "";
  const properties = { id: key && `key-${key}`, className: "control", onclick: () => answer(name) };
  const button = element("button", properties, element("kbd", {}, key), dot(colour), name);
  button.classList.toggle("current", name === state.page.topic);
  return button;
}

function show() {
  const { page, classes, progress, last } = state;
  byId("progress").textContent = progress;
  byId("last").textContent = last;
  byId("undo").disabled = !last;
  byId("question").hidden = byId("why").hidden = !page;
  byId("title").textContent = page ? page.title || "(no title)" : "Nothing is left to review";
  byId("address").replaceChildren(page ? address(page.url) : "");
  byId("text").textContent = page ? page.text || "(This page has no text.)" : "Press Ctrl-C in the terminal to end.";
  byId("text").scrollTop = 0;
  byId("text").focus({ preventScroll: true });
  if (!page) return;
  const now = page.topic ? `Now ${page.topic}, confidence ${percent(page.confidence)}.` : "Undecided.";
  byId("opinion").textContent = page.leader ? `${now} A leader, with ${count(page.in_degree)} in-links.` : now;
  byId("reason").textContent = page.reason;
  byId("agree").disabled = !page.topic;
  byId("classes").replaceChildren(...classes.map(choice));
  byId("names").replaceChildren(...classes.map(({ name }) => element("option", { value: name })));
  Object.assign(byId("typed"), { value: "", hidden: classes.length <= NUMBERED_TOPICS + 1 });
}

function answerTyped() {
  const typed = byId("typed").value.trim().toLowerCase(), names = state.classes.map(({ name }) => name);
  const fitting = names.filter((name) => name.toLowerCase().startsWith(typed));
  const name = fitting.length === 1 ? fitting[0] : fitting.find((name) => name.length === typed.length);
  if (name) answer(name);
}

byId("agree").onclick = () => answer(state.page?.topic);
byId("skip").onclick = () => answer(null);
byId("undo").onclick = () => send("undo");
byId("relabel").onclick = () => {
  byId("progress").textContent = "Labelling the pages again…";
  send("relabel");
};

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("typed")) {
    if (event.key === "Enter") answerTyped();
    if (event.key === "Escape") byId("text").focus();
  } else if (event.key === "/" && !byId("typed").hidden) {
    event.preventDefault();
    byId("typed").focus();
  } else if (event.key !== "Enter" || !event.target.matches("a, button")) {
    const button = byId(KEYS[event.key] ?? KEYS[event.key.toLowerCase()] ?? `key-${event.key}`);
    if (button && !button.hidden) button.click();
  }
});

send("state");

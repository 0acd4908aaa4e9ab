async function unpack(text) {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function start() {
  const report = await unpack(byId("data").textContent);
  for (const mark of document.querySelectorAll("[data-topic]")) mark.style.background = report.colours[mark.dataset.topic];
  const graph = new LinkGraph(report);
  const pick = (page) => {
    graph.show(page);
    byId("details").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  graph.describe(0);
  new PageTable(report, pick);
  await Promise.all([graph.draw(), drawHarvest(report), drawTopics(report), drawHosts(report)]);
  for (const button of document.querySelectorAll("[data-page]")) button.onclick = () => pick(Number(button.dataset.page));
  requestAnimationFrame(() => setTimeout(() => (document.body.dataset.ready = performance.now()))); // once painted
}

start();

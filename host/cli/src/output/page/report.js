// Draws the report. Text from the data only ever goes into text nodes and attributes' values.

/**
 * @typedef {{name: string, cordoned: boolean, requested: number[], allocatable: number[]}} ClusterNode
 * @typedef {{title: string, resources: string[], zones: Record<string, ClusterNode[]>}} NodeMap
 * @typedef {[node: string, scores: [scorer: number, score: number][]]} Ranked
 * @typedef {{name: string, label: string, node: string | null, note: string, top: Ranked[]}} Pod
 * @typedef {{label: string, value: number, before: number | null}} Figure
 * @typedef {{command: string, headline: string, figures: Figure[], maps: NodeMap[], pods: Pod[],
 *   stuck: Record<string, number[]>, scorers: string[]}} Report
 */

/** How many rows a list grows by. */
const PAGE = 200;
const COLOURS = ["#7fb0f0", "#f5b65c", "#7ccfa6", "#f0948d", "#b9a2ec", "#72ccd8", "#d9cf68", "#eba3cf", "#b0b8c4"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const resource = /** @type {HTMLSelectElement} */ (byId("resource"));

/** @type {Report} */
const report = JSON.parse(byId("data").textContent ?? "");

/** The squares of the last map, which shows where the pods went. @type {Map<string, HTMLElement>} */
const squares = new Map();
/** @type {Pod | undefined} */
let selected;

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @type {(className: string, onClick: (button: HTMLElement) => void, ...children: (Node | string)[]) => HTMLElement} */
function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", () => onClick(made));
  return made;
}

/** Marks one button of a list, or none. @type {(list: string, pressed?: HTMLElement) => void} */
function press(list, pressed) {
  byId(list).querySelector("[aria-pressed]")?.removeAttribute("aria-pressed");
  pressed?.setAttribute("aria-pressed", "true");
}

/** Fills a list a page at a time. @type {<T>(list: HTMLElement, items: T[], row: (item: T) => Node, from?: number) => void} */
function paginate(list, items, row, from = 0) {
  list.append(...items.slice(from, from + PAGE).map(row));
  const rest = items.length - from - PAGE;
  if (rest > 0) {
    const showMore = (/** @type {HTMLElement} */ more) => {
      more.remove();
      paginate(list, items, row, from + PAGE);
    };
    list.append(button("pod quiet", showMore, `Show more (${rest.toLocaleString("en")} left)`));
  }
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
/** @param {number} share */
const percent = (share) => `${Math.round(share * 100)}%`;
/** @param {Ranked} ranked */
const total = ([, scores]) => scores.reduce((sum, [, score]) => sum + score, 0);

/** @type {(name: string, value: number) => string} */
function amount(name, value) {
  const isBytes = name === "memory" || name === "ephemeral-storage" || name.startsWith("hugepages-");
  const scaled = value / (name === "cpu" ? 1000 : isBytes ? 2 ** 30 : 1);
  return `${Number(scaled.toFixed(2))}${isBytes ? "Gi" : ""}`;
}

/**
 * How full nodes are together, in one resource or else in their fullest. NaN if they do not offer it.
 * @type {(map: NodeMap, nodes: ClusterNode[], only: string) => number}
 */
function fullness(map, nodes, only) {
  const shares = map.resources.flatMap((name, index) => {
    if (only && name !== only) return [];
    const offering = nodes.filter((node) => node.allocatable[index] > 0);
    const requested = offering.reduce((sum, node) => sum + node.requested[index], 0);
    return offering.length ? [requested / offering.reduce((sum, node) => sum + node.allocatable[index], 0)] : [];
  });
  return shares.length ? Math.max(...shares) : Number.NaN;
}

/** @type {(map: NodeMap, node: ClusterNode) => string} */
function describe(map, { name, cordoned, requested, allocatable }) {
  const parts = map.resources.flatMap((it, index) =>
    allocatable[index] > 0 ? [`${it} ${amount(it, requested[index])} of ${amount(it, allocatable[index])}`] : [],
  );
  return [cordoned ? `${name} (cordoned)` : name, ...parts].join(" · ");
}

/** @type {(map: NodeMap, node: ClusterNode, isLabelled: boolean) => HTMLElement} */
function drawNode(map, node, isLabelled) {
  const share = fullness(map, [node], resource.value);
  const listItsPods = () => {
    search.value = node.name;
    press("stuck");
    listPods(report.pods.filter((pod) => pod.node === node.name));
  };
  const label = isLabelled ? [element("b", "", share >= 0 ? percent(share) : "–"), element("span", "", node.name)] : [];
  const square = button(isLabelled ? "node labelled" : "node", listItsPods, ...label);
  const states = { absent: Number.isNaN(share), dense: share > 0.55, over: share > 1, cordoned: node.cordoned };
  for (const [state, holds] of Object.entries(states)) square.classList.toggle(state, holds);
  square.style.setProperty("--share", percent(Math.min(share || 0, 1)));
  square.title = node.name;
  // Thousands of tab stops would wall off the rest of the page, and the search box finds a node's pods too.
  square.tabIndex = isLabelled ? 0 : -1;
  for (const event of ["pointerenter", "focus"]) {
    square.addEventListener(event, () => byId("node-detail").replaceChildren(describe(map, node)));
  }
  squares.set(node.name, square);
  return square;
}

/** @param {NodeMap} map */
function drawMap(map) {
  const size = Object.values(map.zones).reduce((sum, nodes) => sum + nodes.length, 0);
  const isSmall = size <= 60;
  const zones = element("div", "zones");
  zones.style.setProperty("--cell", `${isSmall ? 48 : size <= 1000 ? 16 : 8}px`);
  for (const [zone, nodes] of Object.entries(map.zones)) {
    const cells = element("div", "cells");
    for (const node of nodes) cells.append(drawNode(map, node, isSmall));
    const shares = (resource.value ? [resource.value] : ["cpu", "memory"]).map((name) => {
      const share = fullness(map, nodes, name);
      return share >= 0 ? ` · ${name} ${percent(share)}` : "";
    });
    const summary = element("p", "quiet", count(nodes.length, "node"), ...shares);
    zones.append(element("div", "zone", element("h3", "", zone || "No zone"), summary, cells));
  }
  const title = element("h3", "quiet", map.title);
  return element("div", size > 1000 ? "map wide" : "map", title, size ? zones : "There are no nodes.");
}

function drawMaps() {
  byId("maps").replaceChildren(...report.maps.map(drawMap));
  markNodes();
}

function markNodes() {
  for (const square of document.querySelectorAll(".candidate, .chosen")) square.classList.remove("candidate", "chosen");
  for (const [node] of selected?.top ?? []) squares.get(node)?.classList.add("candidate");
  squares.get(selected?.node ?? "")?.classList.add("chosen");
}

/** @type {(tag: string, scorer: number, text: string) => HTMLElement} */
function swatch(tag, scorer, text) {
  const made = element(tag, "", text);
  made.style.background = COLOURS[scorer % COLOURS.length];
  return made;
}

/** An extender's score may be below zero: it counts in the total, and has no length. @param {Ranked[]} top */
function drawBars(top) {
  const longest = Math.max(...top.map(([, scores]) => scores.reduce((sum, [, score]) => sum + Math.max(score, 0), 0)));
  const bars = top.flatMap(([node, scores]) => {
    const segments = scores.map(([scorer, score]) => {
      const segment = swatch("span", scorer, score / longest > 0.06 ? String(score) : "");
      segment.style.width = `${(Math.max(score, 0) / longest) * 100}%`;
      segment.title = `${report.scorers[scorer]}: ${score}`;
      return segment;
    });
    const sum = element("b", "", String(total([node, scores])));
    return [element("div", "total", element("span", "", node), sum), element("div", "bar", ...segments)];
  });
  const scorers = new Set(top.flatMap(([, scores]) => scores.map(([scorer]) => scorer)));
  const legend = [...scorers].map((scorer) => element("span", "", swatch("i", scorer, ""), report.scorers[scorer]));
  return scorers.size ? [...bars, element("div", "legend", ...legend)] : [];
}

/** @param {Pod | undefined} pod */
function select(pod) {
  selected = pod;
  const note = element("p", "quiet", pod?.note ?? "No pod is chosen.");
  byId("scores").replaceChildren(element("h3", "", pod?.name ?? ""), note, ...drawBars(pod?.top ?? []));
  markNodes();
}

/** @param {Pod} pod */
function drawPod(pod) {
  const choose = (/** @type {HTMLElement} */ row) => {
    press("pods", row);
    select(pod);
  };
  const where = pod.label === "scheduled" ? pod.node : [pod.label, pod.node].filter(Boolean).join(": ");
  const place = element("span", pod.node ? "where" : "where nowhere", where ?? "");
  const row = button("pod", choose, element("span", "", pod.name), place);
  if (pod === selected) press("pods", row);
  return row;
}

/** Lists pods, and chooses the one whose scores tell its nodes apart the most. @param {Pod[]} pods */
function listPods(pods) {
  const spread = (/** @type {Pod} */ { top }) => (top.length > 1 ? total(top[0]) - total(top[top.length - 1]) : -1);
  select(pods.slice(0, PAGE).sort((one, other) => spread(other) - spread(one))[0]);
  byId("pods").replaceChildren(pods.length ? "" : element("p", "quiet", "None."));
  paginate(byId("pods"), pods, drawPod);
}

function findPods() {
  const text = search.value.trim().toLowerCase();
  press("stuck");
  listPods(report.pods.filter((pod) => `${pod.name} ${pod.node ?? ""} ${pod.label}`.toLowerCase().includes(text)));
}

/** @param {[reason: string, places: number[]]} group */
function drawGroup([reason, places]) {
  const pods = places.map((place) => report.pods[place]);
  const toggle = (/** @type {HTMLElement} */ group) => {
    search.value = "";
    if (group.hasAttribute("aria-pressed")) return findPods();
    press("stuck", group);
    listPods(pods);
  };
  const names = element("p", "quiet", pods[0].name, pods.length > 1 ? ` and ${pods.length - 1} more` : "");
  const reasons = element("ul", "", ...reason.split("\n").map((line) => element("li", "", line)));
  return button("group", toggle, element("span", "count", String(pods.length)), element("div", "", reasons, names));
}

/** @param {Figure} figure */
function drawFigure({ label, value, before }) {
  const was = before === null || before === value ? "" : element("span", "quiet", `${before.toLocaleString("en")} → `);
  return element("div", "", element("dt", "", label), element("dd", "", was, value.toLocaleString("en")));
}

document.title = `wasched ${report.command}: ${report.headline}`;
byId("command").append(`wasched ${report.command}`);
byId("headline").append(report.headline);
byId("figures").append(...report.figures.map(drawFigure));

resource.append(new Option("the fullest resource", ""));
for (const name of report.maps[0].resources) resource.append(new Option(name, name));
resource.addEventListener("change", drawMaps);
drawMaps();

const groups = Object.entries(report.stuck).sort(([, one], [, other]) => other.length - one.length);
if (!groups.length) byId("stuck").append(element("p", "quiet", "None."));
paginate(byId("stuck"), groups, drawGroup);

search.addEventListener("input", findPods);
findPods();

"use strict";
const { report, details, families, portTitles, sweep } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
let design = report.designs[0];

// Strings become text nodes, so nothing of the user's is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const brief = (place) => `${place.file.split("/").pop()}:${place.line}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const heading = (...children) => html("h2", {}, children);
const paragraph = (...children) => html("p", {}, children);
const aside = (...children) => html("p", { class: "faint" }, children);
const row = (cells, attributes = {}) => html("tr", attributes, cells.map((cell) => html("td", {}, cell)));
const table = (titles, rows, attributes = {}) =>
  html("table", attributes, html("thead", {}, html("tr", {}, titles.map((title) => html("th", {}, title)))), html("tbody", {}, rows));
const bar = (from, width, kind = "", more = "") =>
  html("div", { class: `bar ${kind}`, style: `left:${100 * from}%;width:${100 * width}%;${more}` });
const track = (...bars) => html("div", { class: "track" }, bars);
const axis = (first, last) => html("div", { class: "axis" }, html("span", {}, first), html("span", {}, last));
const legend = (keys) =>
  html("p", { class: "legend faint" }, Object.entries(keys).map(([kind, text]) => html("span", {}, html("span", { class: `key ${kind}` }), text)));
const portTitle = (name) => (Object.hasOwn(portTitles, name) ? portTitles[name] : name);
const builtLoops = (kernel) => [kernel.calls, ...kernel.loops.filter((loop) => loop.style !== "merged")];

function link(place, text = place && brief(place)) {
  const onclick = (event) => (event.preventDefault(), showSource(place));
  return place ? html("a", { href: "#", title: brief(place), onclick }, text) : text;
}

// Source

const TOKENS = /(\/\/.*|\b(?:for|while|do|if|else|return|component|kernel|__kernel)\b|^\s*#\s*\w+)/;

function showSource(place, related = []) {
  if (!place) return;
  const pane = byId("source"), known = Object.hasOwn(details.sources, place.file);
  if (byId("file").textContent !== place.file) {
    const colour = (text, at) => (at % 2 ? html("span", { class: text.startsWith("//") ? "comment" : "keyword" }, text) : text);
    const lines = known ? details.sources[place.file].split("\n") : [];
    replace(byId("file"), place.file);
    replace(pane, lines.map((line) => html("div", {}, line.split(TOKENS).map(colour))), !known && aside("The build could not read this file, or it is over 1 MB."));
  }
  if (!known) return;
  for (const line of pane.querySelectorAll(".chosen, .related")) line.className = "";
  for (const other of related) if (other?.file === place.file) pane.children[other.line - 1]?.classList.add("related");
  pane.children[place.line - 1]?.classList.add("chosen");
  pane.children[place.line - 1]?.scrollIntoView({ block: "center", inline: "start" });
}

// Loops

function loopsView() {
  const detail = html("div", { id: "detail" }), rows = [];
  const onkeydown = (event) => event.key === "Enter" && event.currentTarget.click();
  const indented = (loop) => html("span", { style: `padding-left:${loop.depth + 1}em` }, loop.place ? brief(loop.place) : loop.label);
  function choose(loop, parts, related) {
    for (const other of rows) other.line.classList.toggle("chosen", other.loop === loop);
    replace(detail, parts);
    showSource(loop.place, related);
  }
  function unrolledRow(loop) {
    const cells = [indented(loop), "", "", ...(design.cycles === null ? [] : [""]), loop.summary];
    const onclick = () => choose(loop, [heading("The loop at ", link(loop.place)), paragraph(`It is ${loop.summary}.`)]);
    return { loop, line: row(cells, { onclick, onkeydown, tabindex: 0, class: "faint" }) };
  }
  for (const kernel of design.kernels) {
    for (const [index, loop] of [kernel.calls, ...kernel.loops].entries()) {
      const built = builtLoops(kernel).find((each) => each.label === loop.label), isCall = loop === kernel.calls;
      const name = isCall ? html("b", {}, kernel.name) : indented(loop);
      const ii = loop.ii ? html("span", { class: loop.ii > 1 ? "slow" : "good" }, loop.ii) : "–";
      const isFrame = isCall && !loop.latency;
      const cause = costlyStall(built)?.summary ?? (isFrame || (loop.ii === 1 && loop === built) ? "" : loop.limit.summary);
      const measured = design.cycles === null ? [] : [isFrame ? "" : built.measured.ii?.toLocaleString("en") ?? "–"];
      const onclick = () => choose(loop, loopDetail(kernel, built), [...built.limit.steps.map((step) => step.place), costlyStall(built)?.place]);
      rows.push({ loop, line: row([name, ...(isFrame ? ["", ""] : [ii, loop.latency ?? "–"]), ...measured, cause], { onclick, onkeydown, tabindex: 0 }) });
      rows.push(...kernel.unrolled.filter((each) => each.after === index).map(unrolledRow));
    }
  }
  const named = rows.find(({ loop }) => loop.label === design.bottleneck.loop);
  (named ?? rows[1] ?? rows[0]).line.onclick();
  const titles = ["Kernel or loop", "II", "Latency", ...(design.cycles === null ? [] : ["Measured II"]), "What limits it"];
  return [
    aside("II is the number of cycles from one iteration, or call, to the next. The best is 1."),
    html("div", { id: "loops" }, table(titles, rows.map(({ line }) => line))),
    detail,
  ];
}

function costlyStall({ measured }) {
  return measured && measured.lost > measured.cycles / 10 ? measured.stalls[0] : undefined;
}

function loopDetail(kernel, loop) {
  const { limit, measured } = loop, turn = loop === kernel.calls ? "call" : "iteration";
  const cost = (step) => [step.cycles && counted(step.cycles, "cycle"), step.nanoseconds && `${step.nanoseconds.toFixed(1)} ns`].filter(Boolean).join(" + ");
  const reason = loop.ii === 1 && costlyStall(loop) ? ", but it stalls." : limit.summary && `: ${limit.summary}.`;
  const advice = costlyStall(loop)?.advice || limit.advice;
  return [
    heading(turn === "call" ? `${kernel.name} at ` : "The loop at ", link(loop.place)),
    paragraph(loop.ii ? `II ${loop.ii}` : loop.style === "merged" ? "Calls overlap" : `One ${turn} at a time`, reason),
    advice && paragraph(html("b", {}, "Help: "), advice),
    loop.history.map((note) => aside("Note: ", note)),
    loop.aliasing.map((each) => aside(`Aliasing of ${each.space}: ${each.summary}`)),
    measured && paragraph(`Measured: ${counted(measured.iterations, turn)} in ${counted(measured.cycles, "cycle")}, ${number(measured.lost)} of them lost.`),
    measured?.stalls.length > 0 && table(["Cycles lost", "Cause", "Line"], measured.stalls.map((stall) => row([number(stall.cycles), stall.summary, link(stall.place)]))),
    limit.steps.length > 0 && [heading("What sets the II"), table(["Operation", "Line", "Takes"], limit.steps.slice(0, 40).map((step) => row([step.what, link(step.place), cost(step)])))],
    scheduleChart(details.schedules[design.name][loop.label], turn),
  ];
}

function scheduleChart(schedule, turn) {
  if (!schedule?.operations.length) return null;
  const { length, operations, omitted } = schedule, grid = `--cycle:${(100 * Math.ceil(length / 40)) / length}%`;
  const rows = operations.map((each) => {
    const span = bar(each.start / length, (each.ready - each.start + 1) / length, each.path);
    span.title = `cycles ${each.start} to ${each.ready}`;
    const name = each.copies > 1 ? `${each.what} × ${each.copies}` : each.what;
    return row([name, link(each.place, each.place?.line), html("div", { class: "track cycles", style: grid }, span)]);
  });
  return [
    heading(`Schedule of one ${turn}`),
    legend({ ii: "sets the II", clock: "longest path in one cycle", other: "other" }),
    table(["Operation", "Line", axis("cycle 0", `${length}`)], rows, { id: "schedule" }),
    omitted > 0 && aside(`${counted(omitted, "other operation")} not shown.`),
  ];
}

// System

const BOX = { width: 190, height: 44, across: 215, down: 84 };

// Data flows down the picture, and memory ports stand at its left.
function systemBoxes(isCause) {
  const kernels = new Map(design.kernels.map((kernel) => [kernel.name, kernel])), boxes = new Map();
  const left = design.ports.length ? 10 + BOX.across + 20 : 10;
  details.columns[design.name].forEach((layer, level) => layer.forEach((name, at) => {
    const kernel = kernels.get(name), loops = builtLoops(kernel), worst = Math.max(...loops.map((loop) => loop.ii ?? 0));
    const mood = loops.some((loop) => loop.label === design.bottleneck.loop) ? "cause" : loops.some(costlyStall) ? "waits" : "";
    const note = `${kernel.role}${worst ? `, II ${worst}` : ""}`;
    boxes.set(name, { x: left + BOX.across * at, y: 10 + BOX.down * level, name, note, mood, place: kernel.place });
  }));
  design.ports.forEach(({ name, bits, measured }, at) => {
    const note = measured ? `${bits} bits, ${percent(measured.busy)} busy` : `${bits} bits`;
    boxes.set(`port ${name}`, { x: 10, y: 10 + BOX.down * at, name: portTitle(name), note, mood: isCause("bandwidth", name) ? "cause" : "" });
  });
  return boxes;
}

// A pipe that does not lead to the next layer goes round the right side.
function pipeEdge(from, to, pipes, culprit) {
  const label = shortened((culprit ?? pipes[0]).name, 24) + (pipes.length > 1 ? ` +${pipes.length - 1}` : "");
  const direct = to.y - from.y === BOX.down, side = to.y > from.y ? 30 : 14, span = Math.abs(to.y - from.y) / BOX.down;
  const [x1, y1, x2, y2] = direct
    ? [from.x + BOX.width / 2, from.y + BOX.height, to.x + BOX.width / 2, to.y]
    : [from.x + BOX.width, from.y + side, to.x + BOX.width, to.y + BOX.height - side];
  const lane = Math.max(x1, x2) + Math.min(50 + 6 * span, 110);
  const route = direct ? `C${x1} ${y1 + 24} ${x2} ${y2 - 24} ${x2} ${y2}` : `H${lane} V${y2} H${x2}`;
  return svg("g", { class: culprit ? "edge cause" : "edge" },
    svg("path", { d: `M${x1} ${y1} ${route}`, "marker-end": "url(#arrow)" }),
    svg("text", direct ? { x: (x1 + x2) / 2 + 6, y: (y1 + y2) / 2 + 4 } : { x: lane + 6, y: y1 + 4 }, label));
}

function systemPicture() {
  const { width, height } = BOX, stalls = design.kernels.flatMap(builtLoops).map(costlyStall).filter(Boolean);
  const isCause = (kind, name) => stalls.some((stall) => stall.kind === kind && stall.subject === name);
  const boxes = systemBoxes(isCause), inner = design.pipes.filter((pipe) => pipe.writer && pipe.reader);
  const pipeEdges = [...Map.groupBy(inner, (pipe) => `${pipe.writer} ${pipe.reader}`).values()].map((pipes) =>
    pipeEdge(boxes.get(pipes[0].writer), boxes.get(pipes[0].reader), pipes, pipes.find((pipe) => isCause("pipe_depth", pipe.name))));
  const portEdges = design.kernels.flatMap((kernel) => [...new Set(kernel.units.map((unit) => unit.port))].map((name) => {
    const from = boxes.get(kernel.name), to = boxes.get(`port ${name}`);
    return svg("path", { d: `M${from.x} ${from.y + height / 2} H${to.x + width + 20} V${to.y + height / 2} h-20`, "stroke-dasharray": "4 3" });
  }));
  const shapes = [...boxes.values()].map((box) =>
    svg("g", { class: box.mood, transform: `translate(${box.x} ${box.y})`, onclick: () => showSource(box.place) },
      svg("rect", { width, height, rx: 5 }), svg("title", {}, box.name),
      svg("text", { x: width / 2, y: 18, "font-weight": 600 }, shortened(box.name, 23)), svg("text", { x: width / 2, y: 35 }, box.note)));
  const furthest = (key) => Math.max(...[...boxes.values()].map((box) => box[key]));
  const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" }, svg("path", { d: "M0 0L8 4L0 8z" }));
  return svg("svg", { width: furthest("x") + width + (inner.length ? 220 : 10), height: furthest("y") + height + 10 }, arrow, portEdges, pipeEdges, shapes);
}

function systemView() {
  const traffic = ({ measured, role }) => measured && counted(measured.words, "word") + (role === "internal" ? `, at most ${measured.max_fill} held` : "");
  return [
    legend({ ii: "the bottleneck, or a cause of stalls", clock: "waits for others" }),
    html("div", { id: "system" }, systemPicture()),
    design.pipes.length > 0 && [heading("Pipes and streams"), table(["Name", "Bits", "Depth", "From", "To", "Measured"], design.pipes.map((pipe) =>
      row([link(pipe.place, pipe.name), pipe.bits, pipe.depth, pipe.writer ?? "outside", pipe.reader ?? "outside", traffic(pipe)])))],
    design.ports.length > 0 && [heading("Memory ports"), table(["Name", "Bits", "Latency", "Measured"], design.ports.map(({ name, bits, latency, measured }) =>
      row([name, bits, latency, measured && `${counted(measured.beats, "word")} in ${counted(measured.bursts, "burst")}, ${percent(measured.busy)} busy`])))],
  ];
}

// Names often differ only in their ends.
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 9)}…${text.slice(-8)}` : text);

// Memories

function memoriesView() {
  const gathered = (key) => design.kernels.flatMap((kernel) => kernel[key].map((each) => ({ ...each, kernel: kernel.name })));
  const memories = gathered("memories"), registers = gathered("registers"), units = gathered("units"), arrays = gathered("arrays");
  const bank = (memory, at) => html("div", {}, html("b", {}, `bank ${at}`), html("br"), `${memory.read_ports} read and ${counted(memory.write_ports, "write port")}`);
  return [
    memories.length === 0 && aside("No array is kept in RAM."),
    memories.map((memory) => [
      heading(`${memory.name} in ${memory.kernel}, at `, link(memory.place)),
      paragraph(`${counted(memory.words, "word")} of ${memory.word_bits} bits: ${memory.summary}.`),
      html("div", { class: "banks" }, Array.from({ length: Math.min(memory.banks, 16) }, (_, at) => bank(memory, at)), memory.banks > 16 && `and ${memory.banks - 16} more`),
      aside(memory.sites.slice(0, 24).map((site, at) => [at > 0 && ", ", `${site.kind} at `, link(site.place)])),
    ]),
    registers.length > 0 && [heading("Arrays in registers or wires"), table(["Array", "Line", "Bits", "Why"], registers.map((array) =>
      row([array.name, link(array.place), number(array.bits), array.summary])))],
    arrays.length > 0 && [heading("Global memory"), table(["Pointer", "Port", "Path", "Hits", "Misses", "Share of the port"], arrays.map(({ name, port, summary, measured }) =>
      row([name, portTitle(port), summary, ...[measured?.hits, measured?.misses].map((count) => count == null ? "" : number(count)), measured ? `${Math.round(100 * measured.share)}%` : ""])))],
    units.length > 0 && [heading("Load and store units"), table(["Access", "Line", "Bits", "Port", "How"], units.map((unit) =>
      row([`${unit.kind} ${unit.pointer}`, link(unit.place), unit.bits, portTitle(unit.port), `${unit.style}: ${unit.summary}`])))],
  ];
}

// Area

const MOST_ROWS = 12;

function areaView() {
  const { area, synthesis } = design, keys = ["luts", "registers", "dsps", "block_rams"];
  const titles = [`${area.lut_name}s`, "Registers", "DSPs", `${area.block_ram_name}s`];
  function breakdown(title, keyOf, nameOf) {
    const groups = [...Map.groupBy(area.parts, keyOf).values()].map((parts) => ({ first: parts[0], uses: keys.map((key) => sum(parts.map((part) => part.uses[key]))) }));
    const rows = groups.sort((a, b) => b.uses[0] - a.uses[0]).slice(0, MOST_ROWS).map(({ first, uses }) =>
      row([nameOf(first), ...uses.map(number), track(bar(0, Math.min(1, uses[0] / (area.total.luts || 1))))]));
    return [heading(`By ${title}`), table(["", ...titles, `Share of ${titles[0]}`], rows), groups.length > MOST_ROWS && aside(`And ${number(groups.length - MOST_ROWS)} smaller.`)];
  }
  return [
    heading("Estimated"),
    table(titles, [row(keys.map((key) => number(area.total[key])))]),
    area.advice && aside(area.advice),
    Object.entries(synthesis).map(([family, figures]) => [heading(`Synthesised for ${family}`), table(Object.keys(figures), [row(Object.values(figures).map(number))])]),
    breakdown("source line", (part) => JSON.stringify(part.place), (part) => link(part.place) ?? "interfaces"),
    design.kernels.length > 1 && breakdown("kernel", (part) => part.kernel, (part) => part.kernel || "between kernels"),
    breakdown("kind", (part) => part.kind, (part) => part.kind.replace("_", " and ")),
  ];
}

// Run

function runView() {
  if (design.cycles === null) return paragraph("Run the simulation, then `headrace report` on the project, to see where the cycles go.");
  const loops = design.kernels.flatMap((kernel) => builtLoops(kernel).filter((loop) => loop.latency && loop.measured.iterations).map((loop) => [kernel, loop]));
  const name = (kernel, loop) => [kernel.name, " ", link(loop.place)];
  const step = design.timeline_step, longest = Math.max(1, ...loops.map(([, loop]) => loop.measured.cycles));
  const timeline = ({ timeline: counts }) => track(counts.map((count, at) =>
    count > 0 && bar(at / counts.length, 1 / counts.length, "work", `bottom:0;height:${Math.max(8, (100 * count) / step)}%`)));
  function spending({ ii, measured: { cycles, iterations, lost } }) {
    const work = Math.min(cycles - lost, iterations), paced = ii ? Math.min(cycles - lost, iterations * ii) : cycles - lost;
    const spans = [[0, work, "work"], [work, paced, "clock"], [paced, cycles - lost, ""], [cycles - lost, cycles, "ii"]];
    return track(spans.map(([from, to, kind]) => to > from && bar(from / longest, (to - from) / longest, kind)));
  }
  const spread = (values) => (values ? `${number(values.min)} / ${number(values.mean)} / ${number(values.max)}` : "–");
  return [
    heading("Timeline"),
    aside("A full bar is one iteration in every cycle."),
    table(["Loop", axis("cycle 0", number(step * (loops[0]?.[1].measured.timeline.length ?? 0)))], loops.map(([kernel, loop]) => row([name(kernel, loop), timeline(loop.measured)])), { class: "wide tall" }),
    heading("Where the cycles go"),
    legend({ work: "starting an iteration", clock: "waiting out the II", other: "filling", ii: "stalled" }),
    table(["Loop", "Cycles", ""], loops.map(([kernel, loop]) => row([name(kernel, loop), number(loop.measured.cycles), spending(loop)])), { class: "wide" }),
    heading("Calls"),
    table(["Kernel", "Calls", "Latency: least / mean / most", "II of queued calls"], design.kernels.filter((kernel) => kernel.measured).map(({ name, measured }) =>
      row([name, number(measured.calls), spread(measured.latency), spread(measured.interval)]))),
  ];
}

function remarksView() {
  return design.remarks.length ? table(["Line", "Remark"], design.remarks.map((each) => row([link(each.place), each.message]))) : aside("The build made no remarks.");
}

function directivesView() {
  const rows = design.directives.map((each) => row([link(each.place), each.text, each.subject || each.on, each.met ? "met" : `declined: ${each.summary}`]));
  return rows.length ? table(["Line", "Directive", "On", "Outcome"], rows) : aside("The source has no directives.");
}

// Frame

const VIEWS = { Loops: loopsView, System: systemView, Memories: memoriesView, Area: areaView, Run: runView, Directives: directivesView, Remarks: remarksView };
if (report.designs.some((each) => each.budget)) VIEWS.Budget = budgetView;
if (sweep) VIEWS.Sweep = sweepView;

function centre(part, pane) {
  const inner = part.getBoundingClientRect(), outer = pane.getBoundingClientRect();
  pane.scrollBy(inner.right > outer.right ? inner.right - outer.right + 20 : 0, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
}

function show(view) {
  const onchange = (event) => ((design = report.designs[event.target.selectedIndex]), show(view));
  const options = report.designs.map((each) => html("option", each === design ? { selected: "" } : {}, each.name));
  const clock = `${Math.round(design.estimated_mhz)} MHz estimated for a target of ${number(design.target_mhz)}`;
  const facts = [families[design.family], clock, design.cycles === null ? "not simulated" : `${counted(design.cycles, "cycle")} simulated`];
  document.title = `${design.name} – Headrace report`;
  replace(byId("facts"), options.length > 1 ? html("select", { onchange, "aria-label": "Component" }, options) : html("b", {}, design.name), facts.join(" · "));
  replace(byId("bottleneck"), design.bottleneck.summary);
  replace(byId("tabs"), Object.keys(VIEWS).map((name) => html("button", { class: name === view ? "chosen" : "", onclick: () => show(name) }, name)));
  replace(byId("view"), VIEWS[view]()).scrollTo(0, 0);
  for (const culprit of document.querySelectorAll("#loops .chosen, #system .cause")) centre(culprit, culprit.closest("div"));
}

show("Loops");

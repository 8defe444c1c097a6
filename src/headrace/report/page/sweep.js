// Sweep

const PLOT = { width: 560, height: 320, left: 64, right: 24, top: 16, bottom: 44 };
const SWEPT = { luts: "LUTs", dsps: "DSPs", rams: "RAM blocks" };
const pointTitle = ({ budget, clock, seed }) => [budget, clock, seed !== null && `seed ${seed}`].filter(Boolean).join(", ") || "as built";

// Logarithmic, with room for zero. Its ticks are at 1, 2 and 5 times a power of ten.
function logScale(values, from, to) {
  const floor = Math.min(...values.filter((value) => value > 0), Math.max(1, ...values)) / 2, log = (value) => Math.log10(value || floor);
  const low = Math.min(...values.map(log)) - 0.2, high = Math.max(...values.map(log)) + 0.2;
  const powers = Array.from({ length: Math.ceil(high) - Math.floor(low) + 1 }, (_, at) => 10 ** (Math.floor(low) + at));
  const round = powers.flatMap((power) => (high - low > 2.5 ? [power] : [power, 2 * power, 5 * power]));
  const ticks = round.filter((tick) => log(tick) >= low && log(tick) <= high && (tick > floor || !values.includes(0)));
  return { at: (value) => from + ((to - from) * (log(value) - low)) / (high - low), ticks: values.includes(0) ? [0, ...ticks] : ticks };
}

function sweepPlot(points, across, up, upTitle) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = logScale(points.map((point) => point[across]), left, width - right), y = logScale(points.map((point) => point[up]), height - bottom, top);
  const front = [];
  for (const point of points.toSorted((a, b) => a[across] - b[across] || a[up] - b[up]))
    if (point.best && !(front.at(-1)?.[up] <= point[up])) front.push(point);
  const steps = front.map((point, at) => (at ? `H${x.at(point[across])} V${y.at(point[up])}` : `M${x.at(point[across])} ${y.at(point[up])}`));
  return svg("svg", { id: "sweep", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${upTitle} against ${SWEPT[across]}` },
    x.ticks.map((tick) => [svg("path", { class: "grid", d: `M${x.at(tick)} ${top} V${height - bottom}` }), svg("text", { x: x.at(tick), y: height - bottom + 16 }, number(tick))]),
    y.ticks.map((tick) => [svg("path", { class: "grid", d: `M${left} ${y.at(tick)} H${width - right}` }), svg("text", { class: "end", x: left - 6, y: y.at(tick) + 4 }, number(tick))]),
    svg("text", { x: (left + width - right) / 2, y: height - 6 }, SWEPT[across]),
    svg("text", { transform: `translate(12 ${(top + height - bottom) / 2}) rotate(-90)` }, upTitle),
    front.length > 1 && svg("path", { class: "front", d: steps.join(" ") }),
    points.toSorted((a, b) => a.best - b.best).map((point) =>
      svg("circle", { class: point.best ? "best" : "", cx: x.at(point[across]), cy: y.at(point[up]), r: 5 }, svg("title", {}, pointTitle(point)))),
    front.map((point) => svg("text", { x: x.at(point[across]), y: y.at(point[up]) - 10 }, pointTitle(point))));
}

function sweepView() {
  const [up, upTitle] = sweep.points.some((point) => point.microseconds) ? ["microseconds", "Time in µs"] : ["mhz", "MHz"];
  const points = sweep.points.filter((point) => point[up]), plot = html("div");
  const draw = (across) => points.length > 0 && replace(plot, sweepPlot(points, across, up, upTitle));
  const figures = (point) => ["cycles", "mhz", "microseconds", ...Object.keys(SWEPT)].map((key) => (point[key] === null ? "–" : number(point[key])));
  const line = (point) => {
    const name = html("span", { class: point.best ? "good" : "" }, pointTitle(point));
    return point.error ? html("tr", {}, html("td", {}, name), html("td", { colspan: 6, class: "faint" }, point.error)) : row([name, ...figures(point)]);
  };
  draw("luts");
  return [
    sweep.outdated && paragraph(html("span", { class: "slow" }, "The source has changed since this sweep.")),
    heading(`${upTitle} against `, html("select", { onchange: (event) => draw(event.target.value), "aria-label": "Resource" },
      Object.entries(SWEPT).map(([value, title]) => html("option", { value }, title)))),
    legend({ work: "no other point is as fast and as small", other: "other" }),
    plot,
    table(["Point", "Cycles", "MHz", "µs", ...Object.values(SWEPT)], sweep.points.map(line)),
    aside(points.some((point) => point.seed !== null) ? "Area and clock rate are measured after routing." : "Area and clock rate are estimates."),
    points.some((point) => point.predicted) && aside("Nothing was simulated: cycles are predicted, for one call of each kernel."),
  ];
}

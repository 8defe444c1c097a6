
// Budget

const ROOF = { width: 460, height: 250, left: 56, bottom: 36, margin: 12 };

// Both axes are logarithmic. The slope is the port's limit, and the level that of the budget's DSP blocks.
function rooflinePicture({ steps, port_cycles: port, dsp_cycles: dsp, predicted, measured }) {
  if (!steps || !port) return null;
  const across = Math.log2(steps / port), level = dsp ? Math.log2(steps / dsp) : Infinity;
  const points = [["predicted", predicted], ["measured", measured]].filter(([, cycles]) => cycles).map(([name, cycles]) => ({ name, cycles, up: Math.log2(steps / cycles) }));
  const corner = Number.isFinite(level) ? level : across;
  const low = Math.floor(Math.min(across, corner, ...points.map(({ up }) => up))) - 2, high = Math.ceil(Math.max(across, corner)) + 2;
  const x = (value) => ROOF.left + ((value - low) / (high - low)) * (ROOF.width - ROOF.left - ROOF.margin);
  const y = (value) => ROOF.height - ROOF.bottom - ((value - low) / (high - low)) * (ROOF.height - ROOF.bottom - ROOF.margin);
  const top = Math.min(level, high), every = Math.ceil((high - low) / 6);
  const ticks = Array.from({ length: Math.floor((high - low) / every) + 1 }, (_, at) => low + at * every);
  const label = (power) => (power < 0 ? `1/${2 ** -power}` : number(2 ** power));
  return svg("svg", { class: "roofline", width: ROOF.width, height: ROOF.height },
    ticks.map((at) => [
      svg("path", { class: "grid", d: `M${x(at)} ${y(low)} V${y(high)} M${x(low)} ${y(at)} H${x(high)}` }),
      svg("text", { x: x(at), y: y(low) + 14 }, label(at)), svg("text", { class: "end", x: x(low) - 5, y: y(at) + 4 }, label(at)),
    ]),
    svg("text", { x: (x(low) + x(high)) / 2, y: ROOF.height - 4 }, "iterations for each word of the port"),
    svg("text", { transform: `translate(11 ${(y(low) + y(high)) / 2}) rotate(-90)` }, "iterations a cycle"),
    svg("path", { class: "roof", d: `M${x(low)} ${y(low)} L${x(top)} ${y(top)} H${x(high)}` }),
    points.map(({ name, cycles, up }) => svg("circle", { class: name, cx: x(across), cy: y(up), r: name === "measured" ? 3 : 6 }, svg("title", {}, `${name}: ${counted(cycles, "cycle")}`))));
}

function budgetView() {
  const { budget, area } = design, keys = ["luts", "registers", "dsps", "block_rams"];
  if (!budget) return aside("This design was built with no budget.");
  const figures = (roof) => [roof.port_cycles, roof.dsp_cycles, roof.predicted, roof.measured].map((each) => (each ? number(each) : "–"));
  return [
    budget.limit && [
      heading(`Budget ${budget.text}`),
      table(["", `${area.lut_name}s`, "Registers", "DSPs", `${area.block_ram_name}s`], [["Allowed", budget.limit], ["Estimated", area.total]].map(([name, counts]) => row([name, ...keys.map((key) => number(counts[key]))]))),
    ],
    budget.kernels.filter((each) => each.outcomes.length || each.roofline).map(({ name, outcomes, roofline }) => [
      heading(name),
      roofline ? [rooflinePicture(roofline), table(["Cycles a call: the port's limit", "The DSP blocks' limit", "Predicted", "Measured"], [row(figures(roofline))])]
        : aside("A simulation will give the trip counts that a prediction needs."),
      outcomes.length > 0 && table(["Loop", "What was chosen", "What limits it", "As directives"], outcomes.map((each) => row([link(each.place), each.chosen, each.limit, each.directives]))),
    ]),
  ];
}

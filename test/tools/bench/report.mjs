import { median } from "./load.mjs";

/** Adds the median, the range, and whether the row's bound and goal hold. */
export function summarizeRow(row) {
  const { values, least, most, goal } = row;
  const value = median(values);
  const meets = bound => (least === undefined ? value <= bound : value >= bound);
  const bound = least ?? most;
  return {
    unit: "x",
    ...row,
    value,
    min: Math.min(...values),
    max: Math.max(...values),
    holds: bound === undefined ? undefined : meets(bound),
    reachesGoal: goal && meets(goal),
  };
}

const number = value =>
  value.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
const amount = (value, unit) =>
  value === undefined ? "" : `${number(value)}${/^(x|\/s|)$/.test(unit) ? "" : " "}${unit}`;

/** As Markdown, to be pasted into the docs. */
export function table(rows) {
  const cells = rows.map(({ work, value, min, max, unit, least, most, goal, holds, reachesGoal }) => [
    work,
    amount(value, unit),
    min === max ? "" : `${number(min)} to ${number(max)}`,
    holds === undefined
      ? ""
      : `${least === undefined ? "≤" : "≥"} ${amount(least ?? most, unit)}${holds ? "" : " FAILS"}`,
    goal ? `${amount(goal, unit)}${reachesGoal ? "" : " (missed)"}` : "",
  ]);
  const header = ["Work", "Median", "Range", "Must", "Goal"];
  const widths = header.map((title, column) => Math.max(title.length, ...cells.map(row => row[column].length)));
  return [header, widths.map(width => "-".repeat(width)), ...cells]
    .map(row => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

export const BARS = {
  bare: "Bare Node HTTPS server",
  lineage: "pepr-lineage",
  empty: "Empty Pepr module",
};

/** An SVG of the throughput rows. */
export function chart(rows) {
  const bars = rows.filter(({ bar }) => bar).sort((a, b) => b.value - a.value);
  const height = 50 + bars.length * 34;
  const shapes = bars.map(({ bar, label = BARS[bar], value }, index) => {
    const [y, width] = [44 + index * 34, Math.max(1, Math.round((value / bars[0].value) * 400))];
    return [
      `<text x="230" y="${y + 16}" text-anchor="end">${label}</text>`,
      `<rect x="240" y="${y}" width="${width}" height="22" fill="${bar === "lineage" ? "#1f6feb" : "#9aa4af"}"/>`,
      `<text x="${248 + width}" y="${y + 16}">${number(value)}</text>`,
    ].join("");
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="${height}" font-family="sans-serif" font-size="14">`,
    `<rect width="720" height="${height}" fill="white"/><text x="16" y="26" font-weight="bold">Warm Pod reviews per second</text>`,
    ...shapes,
    "</svg>\n",
  ].join("\n");
}

import { h } from "studio/dom.js";
import { t } from "studio/words.js";

const CONTEXT = 3;
const SHORT = 16;

/** For each of two lists of lines, the positions that are not in their longest common subsequence. */
function unmatched(before, after) {
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--)
    for (let j = after.length - 1; j >= 0; j--)
      common[i][j] = before[i] === after[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const [gone, come] = [new Set(), new Set()];
  const near = [new Set(), new Set()];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    if (before[i] === after[j]) {
      [i, j] = [i + 1, j + 1];
      continue;
    }
    for (let by = -CONTEXT; by <= CONTEXT; by++) [i, j].forEach((at, side) => near[side].add(at + by));
    if (j === after.length || (i < before.length && common[i + 1][j] >= common[i][j + 1])) gone.add(i++);
    else come.add(j++);
  }
  return [gone, come].map((differing, side) => ({ differing, near: near[side] }));
}

/** Two versions of a text, with the lines that differ marked. Of a long one, only those and their neighbours show. */
export function beforeAndAfter(before, after, titles = [t`Before`, t`After`]) {
  const sides = [before, after].map((text) => text?.trimEnd().split("\n") ?? []);
  return unmatched(...sides).map(({ differing, near }, side) => {
    const shown = (at) => sides[side].length <= SHORT || near.has(at);
    const line = (text, at) => {
      if (!shown(at)) return (at === 0 || shown(at - 1)) && h("span.quiet", "…");
      return h(differing.has(at) ? ["del", "ins"][side] : "span", text || " ");
    };
    return sides[side].length > 0 && [h("small", titles[side]), h("pre.source", sides[side].map(line))];
  });
}

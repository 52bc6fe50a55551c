/** Renders saved approvals. */

import type { Approval } from "../../../index.js";
import { head, tail } from "../../terminal/columns.js";
import { lineWidth, type Style } from "../../terminal/style.js";
import { paragraphs, printable } from "../../terminal/text.js";

export function renderApprovals(approvals: readonly Approval[], style: Style): string {
  const width = lineWidth(style);
  const linesOf = (approval: Approval): string[] => {
    const { rule, source, subject, created } = approval;
    const about = head(`${rule}@${source}, since ${created.slice(0, 10)}`, width - 12);
    return [
      `  ${style.paint("accent", printable(approval.id))}  ${style.paint("text", head(subject, width - 12))}`,
      `${" ".repeat(12)}${style.paint("muted", about)}`,
    ];
  };
  const projects = [...new Set(approvals.map(({ project }) => project))];
  return paragraphs(
    projects.map((project) => [
      style.paint("accent", `Always allowed in ${tail(project, width - 18)}`),
      ...approvals.filter((approval) => approval.project === project).flatMap(linesOf),
    ]),
  );
}

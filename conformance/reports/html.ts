import type { Cause, Finding, ProfileResult, Report, Result } from "../report.ts";
import { requirement } from "../standard/requirements.ts";
import { escapeMarkup } from "./markup.ts";
import { describeCases, describeCauses, likelyError } from "./summary.ts";
import { labelOf, lastLines, lookOf, stepLine, summary, UNEXPECTED_PASS } from "./text.ts";

/** HTML that the `html` template tag has produced, which must not be escaped again. */
class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Part = Markup | string | number | false | undefined | readonly Part[];

/** A template tag that escapes every value except `Markup`, so that escaping cannot be forgotten. */
function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  const render = (part: Part): string => {
    if (part instanceof Markup) return part.source;
    if (typeof part === "object") return part.map(render).join("");
    return part === false || part === undefined ? "" : escapeMarkup(String(part));
  };
  return new Markup(String.raw({ raw: strings }, ...parts.map(render)));
}

const STYLE = html`
:root { color-scheme: light dark; --line: #8884; --good: #1a7f37; --bad: #cf222e; --warn: #9a6700; --dim: #6e7781 }
@media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #ff7b72; --warn: #d29922; --dim: #9198a1 } }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: .2rem } h3 { margin: 0 0 .4rem; font-size: 1rem }
code, pre { font: 13px/1.4 ui-monospace, monospace; overflow-wrap: anywhere }
pre { margin: 0; white-space: pre-wrap }
.good { color: var(--good) } .bad { color: var(--bad) } .warn { color: var(--warn) } .dim { color: var(--dim) }
a { color: inherit }
article, section { border: 1px solid var(--line); border-radius: 6px; padding: .8rem 1rem; margin: 1rem 0 }
dl { display: grid; grid-template-columns: 6rem minmax(0, 1fr); gap: .25rem .8rem; margin: 0 }
dl + dl { border-top: 1px solid var(--line); margin-top: .8rem; padding-top: .8rem }
dt { color: var(--dim) } dd { margin: 0 }
.wide { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid var(--line); padding: .3rem .6rem; text-align: left; vertical-align: top }
td:not(:first-child) { white-space: nowrap } td small { display: block }
`;

const hasDetails = ({ findings, isUnexpected }: Result): boolean => findings.length > 0 || isUnexpected;
const anchorOf = ({ variant, id }: Pick<Result, "variant" | "id">): string => `${variant ?? "codec"}/${id}`;
const field = (name: string, content: Part): Markup => html`<dt>${name}</dt><dd>${content}</dd>`;
const lines = (texts: readonly string[]): Markup => html`<pre>${texts.join("\n")}</pre>`;

function findingBlock({ requirement: rule, input, expected, actual, exchange, rerun }: Finding): Markup {
  return html`<dl>${[
    field(
      rule.id,
      html`<b class="${rule.level === "MUST" ? "bad" : "warn"}">${rule.level === "MUST" ? "Failure" : "Warning"}.</b> ${rule.text} <span class="dim">(${rule.chapter})</span>`,
    ),
    input !== undefined && field("input", input),
    field("expected", html`<code>${expected}</code>`),
    field("actual", html`<code class="${rule.level === "MUST" ? "bad" : "warn"}">${actual}</code>`),
    field(
      "exchange",
      html`<details><summary>${exchange.length} steps</summary>${lines(exchange.map(stepLine))}</details>`,
    ),
    field("rerun", html`<code>${rerun}</code>`),
  ]}</dl>`;
}

function article(result: Result): Markup {
  const errors = lastLines(result.standardError);
  return html`<article id="${anchorOf(result)}">
<h3><span class="${lookOf(result)}">${labelOf(result)}</span> ${result.variant ?? ""} ${result.id}: ${result.title}</h3>
${result.findings.length === 0 ? UNEXPECTED_PASS : result.findings.map(findingBlock)}
${errors.length > 0 && html`<dl>${field("stderr", lines(errors))}</dl>`}</article>`;
}

function causeBlock(cause: Cause, report: Report): Markup {
  const { requirement: rule, cases, example } = cause;
  const look = rule.level === "MUST" ? "bad" : "warn";
  const links = cases.map((one) => html`<a href="#${anchorOf(one)}">${one.variant ?? ""} ${one.id}</a><br>`);
  const error = likelyError(cause, report);
  return html`<section><h3><span class="${look}">${look === "bad" ? "FAIL" : "warn"}</span> ${rule.id}</h3><dl>${[
    field("rule", html`${rule.text} <span class="dim">(${rule.chapter})</span>`),
    example.input !== undefined && field("input", example.input),
    field("expected", html`<code>${example.expected}</code>`),
    field("actual", html`<code class="${look}">${example.actual}</code>`),
    error !== undefined && field("stderr", html`<code>${error}</code>`),
    field("rerun", html`<code>${example.rerun}</code>`),
    field("cases", html`<details><summary>${describeCases(cause)}</summary>${links}</details>`),
  ]}</dl></section>`;
}

function profileList(profiles: readonly ProfileResult[]): Markup {
  const looks = { met: "good", failed: "bad", lacking: "dim", untested: "dim" };
  const rows = profiles.map(
    ({ name, isClaimed, status, reason }) =>
      html`<li><b>${name}</b>${isClaimed && " (claimed)"}: <span class="${looks[status]}">${status}</span> <span class="dim">${reason}</span></li>`,
  );
  return html`<h2>Profiles</h2><ul>${rows}</ul>`;
}

function cell(result: Result | undefined): Markup {
  if (result === undefined) return html`<td></td>`;
  const label = hasDetails(result) ? html`<a href="#${anchorOf(result)}">${labelOf(result)}</a>` : labelOf(result);
  return html`<td class="${lookOf(result)}">${label}</td>`;
}

function matrix(results: readonly Result[]): Markup {
  const variants = [...new Set(results.map(({ variant }) => variant))];
  const rows = [...new Set(results.map(({ id }) => id))].map((id) => {
    const own = results.filter((result) => result.id === id);
    const { title, requirements } = own[0] as Result;
    const cited = requirements.map((rule) => html` <abbr title="${requirement(rule).text}">${rule}</abbr>`);
    const reason = own.find((result) => result.reason !== undefined)?.reason;
    return html`<tr><td>${title}<small class="dim"><code>${id}</code>${cited}</small>${reason && html`<small class="dim">Not applicable: ${reason}</small>`}</td>${variants.map((variant) => cell(own.find((result) => result.variant === variant)))}</tr>\n`;
  });
  return html`<div class="wide"><table><tr><th>case</th>${variants.map((variant) => html`<th>${variant ?? "verdict"}</th>`)}</tr>\n${rows}</table></div>`;
}

/** Formats a report as one self-contained HTML page. It has no scripts, and everything from the subject is escaped. */
export function htmlReport(report: Report): string {
  const { ok, role, subject, seed, problems, variants, results, causes, profiles } = report;
  const detailed = results
    .filter(hasDetails)
    .sort((one, other) => Number(other.isUnexpected) - Number(one.isUnexpected));
  const errors = lastLines(report.standardError);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${ok ? "Passed" : "Failed"}: z* conformance of ${subject}</title><style>${STYLE}</style></head><body>
<h1>z* conformance: <span class="${ok ? "good" : "bad"}">${ok ? "passed" : "failed"}</span></h1>
<p>The ${role} <code>${subject}</code>, with the seed ${seed}.<br>${summary(report)}.</p>
${problems.map((problem) => html`<p class="bad">Stopped: ${problem}</p>`)}
${variants.map(({ name, absence }) => absence !== undefined && html`<p class="dim">${name} is not offered: ${absence}</p>`)}
${causes.length > 0 && html`<h2>What is wrong</h2><p>${describeCauses(report)}</p>${causes.map((cause) => causeBlock(cause, report))}`}
${profiles.length > 0 && profileList(profiles)}
${results.length > 0 && html`<h2>All cases</h2>${matrix(results)}`}
${detailed.length > 0 && html`<h2>Each failure and warning</h2>${detailed.map(article)}`}
${errors.length > 0 && html`<h2>The end of its standard error</h2>${lines(errors)}`}
</body></html>
`.source;
}

/**
 * Test a server, a hosted program, a client, a codec, a host or a proxy against the standard, and a game against its
 * own scenarios.
 *
 * @module zstar/conformance
 */

export type { FailureCode } from "../protocol/errors.ts";
export type { TlsTrust } from "../sdk/core/url.ts";
export { type CaseInfo, type ConformOptions, conform, listCases, type TestSubject } from "./conform.ts";
export type { ExchangeStep } from "./harness/transcript.ts";
export type { Cause, Finding, ProfileResult, Report, Result, SubjectRole, Verdict } from "./report.ts";
export { htmlReport } from "./reports/html.ts";
export { junitReport } from "./reports/junit.ts";
export { type Paint, type TextReportOptions, textReport } from "./reports/text.ts";
export type { Progress } from "./result-collector.ts";
export { scenarioJunitReport, scenarioTextReport } from "./scenarios/reports.ts";
export { runScenarios, scenarioFromCapture } from "./scenarios/scenarios.ts";
export type {
  ScenarioFailure,
  ScenarioOptions,
  ScenarioReport,
  ScenarioResult,
  ScenarioSource,
  ScenarioSubject,
} from "./scenarios/types.ts";
export type { ProfileName } from "./standard/profiles.ts";
export type { Requirement } from "./standard/requirements.ts";
export type { Command } from "./subjects/child-program.ts";
export type { Adapter } from "./subjects/codec.ts";
export type { Running, Starter } from "./subjects/launch.ts";
export type { VariantName } from "./variant.ts";

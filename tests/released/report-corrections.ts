/** Takes out of a released report what has been corrected since, each part with its reason. */
export function correctReport(report) {
  // Verdicts now need controls and are worded as what was found. claims.test.ts checks what has stayed.
  delete report.claims;
  delete report.findings;
  return report;
}

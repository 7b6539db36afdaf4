/* The versions that the analysis document states. docs/report.md says when each changes. */
#ifndef SECTIONS_VERSIONS_H
#define SECTIONS_VERSIONS_H

#define ANALYSIS_SCHEMA "gpuscope/analysis/1"
/* The contract's version for a report on a trace alone. */
#define CONTRACT_VERSION "0.3.0"

#endif

// The page of a report or a diff.
import { readPayload, startShell } from "./shell.js";
import { mountTimeline } from "./timeline.js";

startShell();
const timelineRoot = document.getElementById("timeline-root");
const timelinePayload = readPayload().timeline;
if (timelineRoot && timelinePayload) mountTimeline(timelineRoot, timelinePayload);

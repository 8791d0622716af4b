// The script of a report that is a file of its own.
import { explore } from "./explorer";
import { readRecording } from "./recording";

explore(document, readRecording(document));

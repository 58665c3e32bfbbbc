/** One test file for all of these, because loading and warming up the library costs more than most of them do. */
import './library/repair.js';
import './library/pack.js';
import './library/collapse.js';
import './library/convert.js';
import './library/sessions.js';

// One process for all, so that they share the real runs and one browser.

import "./command.js";
import "./consumers.js";
import "./honesty.js";
import "./page.js";

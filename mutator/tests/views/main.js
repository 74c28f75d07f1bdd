// One process for all, so that they share one real run and one browser.

import "./command.js";
import "./consumers.js";
import "./honesty.js";
import "./page.js";

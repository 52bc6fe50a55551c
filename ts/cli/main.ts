#!/usr/bin/env node
/** The documented path of the `pi-steering` program. */

import "../hosts/cli/main.js";

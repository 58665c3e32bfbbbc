#!/usr/bin/env node
// CommonJS (see package.json beside it), because Node's module loader takes longer to start than a small log to pack.
require('./load.js').load().start();

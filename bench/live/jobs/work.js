// SPDX-License-Identifier: GPL-2.0-or-later
// Writes a manifest of a source tree, with each file's size, words and digest.
const crypto = require("crypto");
const fs = require("fs");

function describe(path) {
	if (fs.statSync(path).isDirectory()) {
		fs.readdirSync(path).forEach(name => describe(`${path}/${name}`));
		return;
	}
	const text = fs.readFileSync(path, "utf8");
	const digest = crypto.createHash("sha256").update(text).digest("hex");
	fs.writeSync(1, `${path} ${text.length} ${new Set(text.split(/\W+/)).size} ${digest}\n`);
}

describe("tree");

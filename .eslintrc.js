// SPDX-License-Identifier: GPL-2.0
module.exports = {
	root: true,
	extends: "eslint:recommended",
	env: { browser: true, es6: true },
	parserOptions: { ecmaVersion: 2019 },
	rules: {
		"eqeqeq": "error",
		"indent": ["error", "tab"],
		"max-len": ["error", { code: 100, tabWidth: 4 }],
		"no-var": "error",
		"prefer-const": "error",
		"quotes": ["error", "double"],
		"semi": "error",
		/* Names are untrusted, so nothing may parse markup or code. */
		"no-eval": "error",
		"no-implied-eval": "error",
		"no-restricted-properties": ["error",
			{ property: "innerHTML" },
			{ property: "outerHTML" },
			{ property: "insertAdjacentHTML" },
			{ object: "document", property: "write" }],
	},
};

const js = require("@eslint/js");
const stylistic = require("@stylistic/eslint-plugin");
const globals = require("globals");

module.exports = [
    js.configs.recommended,
    {
        files: ["src/view/*.js"],
        languageOptions: {globals: globals.browser},
        plugins: {stylistic},
        rules: {"no-shadow": "error", eqeqeq: "error", "stylistic/max-len": ["error", 110]},
    },
    {ignores: ["src/**"], languageOptions: {sourceType: "commonjs", globals: globals.node}},
    {files: ["tests/view/*.js"], languageOptions: {globals: globals.browser}},
];

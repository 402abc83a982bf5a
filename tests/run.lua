-- Runs busted inside the sgbl program: build/sgbl tests/run.lua tests/spec/check_spec.lua
package.path = "tests/?.lua;" .. package.path
require("busted.runner")({ standalone = false })

-- Runs busted inside the sgbl program: build/sgbl tests/run.lua tests/spec/check_spec.lua
package.path = "tests/?.lua;" .. package.path
math.randomseed(1) -- Lua would seed it anew in each run
require("busted.runner")({ standalone = false })

std = "lua54"
max_line_length = 100
exclude_files = { "build*/**" }

-- The program sets `sgbl` for scripts. The modules under lua/ must require what they use.
for _, folder in ipairs({ "examples", "scripts" }) do
  files[folder] = { read_globals = { "sgbl" } }
end
files["tests"] = { std = "+busted", read_globals = { "sgbl" } }

-- Empty twins of functions written in C: they name arguments and tables that nothing uses.
files["lua/meta"] = { unused = false, unused_args = false, globals = { "sgbl" } }

-- A method keeps its colon even if it has no use for the object.
self = false

-- `not (x < y)` is how NaN is caught, so the advice to write `x >= y` is wrong here.
ignore = { "581" }

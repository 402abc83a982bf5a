-- Fails, and prints them, if some lines of the standard input need an upgrade step.
--   lua5.4 tests/api/uncovered.lua CHECKOUT
local gone, changelog = {}, assert(io.open(arg[1] .. "/CHANGELOG.md")):read("a")
for line in io.lines() do
  gone[#gone + 1] = line
end
local uncovered = dofile(arg[1] .. "/tests/support/api/uncovered.lua")(gone, changelog)
for _, line in ipairs(uncovered) do
  print(line)
end
os.exit(#uncovered == 0)

-- Usage: sgbl scripts/validate/gnuplot_text.lua GNUPLOT...
-- Under each of these programs, text that means something to gnuplot must be drawn as it is.
local fs = require("sgbl.native.fs")
local gnuplot = require("sgbl.plot.gnuplot")

---Each text, and what gnuplot could make of it.
local TEXTS = {
  ["\\U+221E"] = "∞",
  ["\\\\U+221E"] = "\\∞",
  ["\\U+005CU+221E"] = "∞",
  ["\\U+03B1\\1"] = "α1",
  ["\\101"] = "A",
  ["{/:Bold x}"] = "x",
}

local PLACES = {
  title = function(said, file)
    sgbl.plot.lines({ 1, 2 }, { title = said, file = file, dpi = 60 })
  end,
  legend = function(said, file)
    sgbl.plot.lines({ y = { 1, 2 }, label = said }, { file = file, dpi = 60 })
  end,
  tick = function(said, file)
    sgbl.plot.heatmap({ { 1 } }, { y = { said }, file = file, dpi = 60 })
  end,
}

local folder = fs.temporary_directory()

---@param place string
---@param said string
---@param extension string
---@return string bytes
local function draw(place, said, extension)
  local path = ("%s/plot.%s"):format(folder, extension)
  PLACES[place](said, path)
  local file <close> = assert(io.open(path, "rb"))
  os.remove(path)
  return file:read("a")
end

assert(arg[1], "give the gnuplot programs")
local is_right = true
for _, program in ipairs(arg) do
  gnuplot.close()
  gnuplot.program = program
  local wrong = 0
  for said, misread in pairs(TEXTS) do
    for place in pairs(PLACES) do
      for extension, is_kept in pairs({
        svg = draw(place, said, "svg"):find(">" .. said .. "<", 1, true) ~= nil,
        txt = draw(place, said, "txt"):find(said, 1, true) ~= nil,
        png = draw(place, said, "png") ~= draw(place, misread, "png"),
      }) do
        if not is_kept then
          wrong = wrong + 1
          print(("%s changes %s in a %s of a %s"):format(program, said, place, extension))
        end
      end
    end
  end
  local version = gnuplot.run("gnuplot_text", "print GPVAL_VERSION"):match("%S+")
  print(("gnuplot %s changed %d texts"):format(version, wrong))
  is_right = is_right and wrong == 0
end
os.remove(folder)
os.exit(is_right)

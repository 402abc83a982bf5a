-- Reads plots back: the text and paths of an SVG file, and the pixels of a PNG.
local program = require("support.program")

local pictures = {}

-- Draws into a file of the given type and returns its bytes.
function pictures.draw(extension, plot_function, data, options)
  local scratch <close> = program.scratch_folder()
  local with_file = { file = scratch.path .. "/plot." .. extension }
  for key, value in pairs(options or {}) do
    with_file[key] = value
  end
  plot_function(data, with_file)
  return program.read_file(with_file.file)
end

local ENTITIES = { lt = "<", gt = ">", amp = "&" }

-- Each piece of text as { x, y }, by what it says. Of equal pieces, the first is kept.
function pictures.texts(svg)
  local found = {}
  local pattern = "translate%(([%d.-]+),([%d.-]+)%)[^\n]*\n%s*<text[^>]*>([^<]*)</text>"
  for x, y, text in svg:gmatch(pattern) do
    text = text:gsub("&(%a+);", ENTITIES)
    found[text] = found[text] or { x = tonumber(x), y = tonumber(y) }
  end
  return found
end

-- The unbroken runs of the lines in a color, each a list of { x, y } in pixels.
function pictures.strokes(svg, hex)
  local stroke = ("rgb(%3d, %3d, %3d)"):format(hex >> 16, hex >> 8 & 255, hex & 255)
  local runs = {}
  for color, path in svg:gmatch("<path stroke='([^']*)'[^>]- d='([^']*)'") do
    for command, x, y in (color == stroke and path or ""):gmatch("([ML])([%d.-]+),([%d.-]+)") do
      if command == "M" then
        table.insert(runs, {})
      end
      table.insert(runs[#runs], { x = tonumber(x), y = tonumber(y) })
    end
  end
  return runs
end

-- Returns a function that gives red, green and blue at fractions of the width and of the height,
-- counted from the top left. gnuplot does the decoding.
function pictures.pixels(png)
  local scratch <close> = program.scratch_folder()
  program.write_file(scratch.path .. "/in.png", png)
  local table_of = program.shell("gnuplot", {
    folder = scratch.path,
    input = "set table\nplot 'in.png' binary filetype=png with rgbimage\n",
  })
  local width, height = string.unpack(">I4I4", png, 17)
  local colors = {}
  for x, y, red, green, blue in table_of.stdout:gmatch("\n *(%d+) +(%d+) +(%d+) +(%d+) +(%d+)") do
    colors[(height - 1 - y) * width + x] = { tonumber(red), tonumber(green), tonumber(blue) }
  end
  return function(across, down)
    return colors[math.floor(down * height) * width + math.floor(across * width)]
  end
end

return pictures

-- One plot of each kind, in a single figure: sgbl examples/gallery.lua [FILE]
local file = arg[1] or "gallery.png"
assert(not io.open(file), file .. " exists; give another name")
local rng = sgbl.rng(1)

local steps = sgbl.range(1, 40)
local curves = {}
for index, speed in ipairs({ 1.2, 0.7, 0.4 }) do
  local loss = steps ^ -speed
  curves[index] = { y = loss, error = 0.25 * loss, dash = index, label = "p = " .. speed }
end

local classes = rng:bernoulli(0.5, 400)
local cloud =
  { x = rng:normal(400) + 3 * classes, y = rng:normal(400) - 2 * classes, group = classes }

local grid = sgbl.range(-40, 40) / 10
local bell = { x = grid, y = sgbl.exp(-0.5 * grid ^ 2) / math.sqrt(2 * math.pi) }

local mixed = rng:normal(200, 5) * rng:normal(5, 5)
local names = { "a", "b", "c", "d", "e" }

local function banana(x, y)
  return math.exp(-x ^ 2 / 2 - 2 * (y - x ^ 2 / 2) ^ 2)
end

-- Twelve pictures of 12 x 12 pixels, one in each row: stripes that turn.
local stripes = sgbl.zeros(12, 144)
for picture = 1, stripes.rows do
  local angle = math.pi * picture / stripes.rows
  for pixel = 1, stripes.cols do
    local x, y = (pixel - 1) % 12, (pixel - 1) // 12
    stripes[picture][pixel] = math.cos(x * math.cos(angle) + y * math.sin(angle))
  end
end

sgbl.plot.panels({
  { "lines", curves, title = "lines", logy = true, yrange = { 0.003, 1.5 } },
  { "histogram", rng:normal(1000), title = "histogram", density = true, overlay = bell },
  {
    "heatmap",
    mixed:t() * mixed / 200,
    title = "heatmap",
    x = names,
    y = names,
    colormap = "diverging",
  },
  { "scatter", cloud, title = "scatter" },
  { "images", stripes, title = "images" },
  { "contour", banana, title = "contour", xrange = { -3, 3 }, yrange = { -1.5, 3.5 } },
}, { file = file, size = { 9, 5 }, dpi = 100 })
print("wrote " .. file)

local pictures = require("support.pictures")
local plot = require("sgbl").plot
local sgbl = require("sgbl")

local NAN, INF = 0 / 0, math.huge
local BLUE, VERMILLION = 0x0072b2, 0xd55e00

local function svg_of(kind, data, options)
  return pictures.draw("svg", plot[kind], data, options)
end

-- Where `middle` lies between the other two, which does not depend on the margins.
local function share(first, middle, last)
  return (middle - first) / (last - first)
end

describe("sgbl.plot.lines", function()
  it("puts each point where the labels of the ticks say", function()
    local options = { xrange = { 0, 10 }, yrange = { 100, 200 } }
    local svg = svg_of("lines", { x = { 2, 4, 9 }, y = { 120, 180, 150 } }, options)
    local texts, line = pictures.texts(svg), pictures.strokes(svg, BLUE)[1]
    assert.near(texts["2"].x, line[1].x, 0.1)
    assert.near(texts["4"].x, line[2].x, 0.1)
    assert.near(texts["180"].y - texts["120"].y, line[2].y - line[1].y, 0.2)
    assert.near(0.5, share(line[1].y, line[3].y, line[2].y), 1e-3)
    assert.is_true(line[2].y < line[1].y)
  end)

  it("spaces log axes by ratios", function()
    local data = { x = { 1, 10, 1000 }, y = { 2, 8, 16 } }
    local line = pictures.strokes(svg_of("lines", data, { logx = true, logy = true }), BLUE)[1]
    assert.near(1 / 3, share(line[1].x, line[2].x, line[3].x), 1e-3)
    assert.near(2 / 3, share(line[1].y, line[2].y, line[3].y), 1e-3)
  end)

  it("keeps small differences between large numbers", function()
    local data = { x = { 1.7e12, 1.7e12 + 10, 1.7e12 + 40 }, y = { 1, 3, 2 } }
    local line = pictures.strokes(svg_of("lines", data), BLUE)[1]
    assert.near(0.25, share(line[1].x, line[2].x, line[3].x), 1e-3)
  end)

  it("leaves a gap at whatever has no place on the axes", function()
    for _, bad in ipairs({ NAN, INF, -INF, 0, -1 }) do
      local runs = pictures.strokes(svg_of("lines", { 1, 2, bad, 3, 5, 4 }, { logy = true }), BLUE)
      assert.same({ 2, 2, 3 }, { #runs, #runs[1], #runs[2] })
    end
  end)

  it("draws a line that plunges far out of range", function()
    local svg = svg_of("lines", { 1, 2, -1e299 }, { yrange = { 0, 4 } })
    local line = pictures.strokes(svg, BLUE)[1]
    assert.near(line[2].x, line[3].x, 0.5)
    assert.near(0.5, share(line[2].y, line[1].y, line[3].y), 1e-3)
  end)

  it("thins a long line, but keeps its spikes and gaps", function()
    local y = {}
    for index = 1, 40000 do
      y[index] = index % 2
    end
    y[1234], y[20005], y[20006], y[30003] = 4, NAN, NAN, -2
    local count, gaps, last, heights = 0, 0, nil, {}
    for _, run in ipairs(pictures.strokes(svg_of("lines", y), BLUE)) do
      gaps = gaps + (last and (last.x ~= run[1].x or last.y ~= run[1].y) and 1 or 0)
      for _, point in ipairs(run) do
        count, last = count + 1, point
        table.insert(heights, point.y)
      end
    end
    table.sort(heights)
    assert.is_true(count < #y / 3)
    assert.equal(1, gaps)
    assert.near(3 / 6, share(heights[1], heights[2], heights[count]), 1e-3)
    assert.near(4 / 6, share(heights[1], heights[count - 1], heights[count]), 1e-3)
  end)

  it("marks a point that stands between two gaps", function()
    local _, marks = svg_of("lines", { 1, 2, NAN, 3, NAN, 4, 5 }):gsub("#gpPt%d+' transform", "")
    assert.equal(1, marks)
  end)

  it("lists a series that is all NaN in the legend", function()
    local texts = pictures.texts(svg_of("lines", { y = { NAN, NAN }, label = "diverged" }))
    assert.truthy(texts.diverged)
  end)

  it("fills the band from y - error to y + error", function()
    local options = { size = { 4, 4 }, dpi = 30, yrange = { -4, 4 }, grid = false }
    for _, band in ipairs({ { error = 2 }, { lower = { -2, -2 }, upper = { 2, 2 } } }) do
      band.y = { 0, 0 }
      local pixel = pictures.pixels(pictures.draw("png", plot.lines, band, options))
      for _, down in ipairs({ 0.33, 0.63 }) do
        assert.near(0.8 * 255, pixel(0.5, down)[1], 2)
      end
      assert.same({ { 255, 255, 255 }, { 255, 255, 255 } }, { pixel(0.5, 0.2), pixel(0.5, 0.78) })
    end
  end)

  it("keeps the slope of a band that leaves the axes", function()
    local options =
      { size = { 4, 4 }, dpi = 30, xrange = { 2, 6 }, yrange = { 2, 6 }, grid = false }
    local diagonal = { x = { 0, 10, 11 }, y = { 0, 10, 0 }, error = 1 }
    local pixel = pictures.pixels(pictures.draw("png", plot.lines, diagonal, options))
    assert.near(0.8 * 255, pixel(0.45, 0.42)[1], 2)
    assert.near(0.8 * 255, pixel(0.6, 0.55)[1], 2)
    assert.same({ 255, 255 }, { pixel(0.35, 0.3)[1], pixel(0.72, 0.66)[1] })
  end)

  it("takes color and dash from the series", function()
    local svg = svg_of("lines", { { y = { 1, 2 }, color = 2, dash = "dashed" } })
    assert.same({ 0, 1 }, { #pictures.strokes(svg, BLUE), #pictures.strokes(svg, VERMILLION) })
    assert.matches("rgb%(213,  94,   0%)' stroke%-dasharray", svg)
    assert.equal(
      1,
      #pictures.strokes(svg_of("lines", { y = { 1, 2 }, color = "#123456" }), 0x123456)
    )
  end)

  it("draws arrays and lists alike", function()
    local expected =
      svg_of("lines", { { y = { 1, 3, 2 }, label = "a" }, { y = { 4, 6, 5 }, label = "b" } })
    local matrix = sgbl.matrix({ { 1, 4 }, { 3, 6 }, { 2, 5 } })
    matrix:set_labels({ names = { "a", "b" } })
    assert.equal(expected, svg_of("lines", matrix))
    local vector = sgbl.vector({ 1, 3, 2 }):to("float")
    local column = sgbl.matrix({ { 4 }, { 6 }, { 5 } })
    assert.equal(
      expected,
      svg_of("lines", { { y = vector, label = "a" }, { y = column, label = "b" } })
    )
  end)

  it("puts the legend in the empty corner", function()
    local function place(y)
      return pictures.texts(svg_of("lines", { y = y, label = "name" })).name
    end
    local falling, rising = place({ 3, 2, 1 }), place({ 1, 2, 3 })
    assert.is_true(falling.x > 400 and falling.y < 100)
    assert.is_true(rising.x < 200 and rising.y < 100)
  end)
end)

describe("sgbl.plot.scatter", function()
  it("makes a series of each group", function()
    local parts =
      { { x = { 2 }, y = { 5 }, label = "a" }, { x = { 1, 3 }, y = { 4, 6 }, label = "b" } }
    local whole = { x = { 1, 2, 3 }, y = { 4, 5, 6 }, group = { "b", "a", "b" } }
    assert.equal(svg_of("scatter", parts), svg_of("scatter", whole))
  end)

  it("takes the names of axes and groups from a table's columns", function()
    local X = sgbl.matrix({ { 1, 4, 2 }, { 2, 5, 1 }, { 3, 6, 2 } })
    X:set_labels({ names = { "age", "pay", "town" }, levels = { town = { "Lund", "Oslo" } } })
    local lists = { x = { 1, 2, 3 }, y = { 4, 5, 6 }, group = { "Oslo", "Lund", "Oslo" } }
    local columns = { x = X:column("age"), y = X:column("pay"), group = X:column("town") }
    assert.equal(
      svg_of("scatter", lists, { xlabel = "age", ylabel = "pay" }),
      svg_of("scatter", columns)
    )
    local texts = pictures.texts(svg_of("histogram", X:column("town")))
    assert.is_true(texts.Lund.x < texts.town.x and texts.town.x < texts.Oslo.x)
  end)

  it("places text by what it says, and never draws its codes as numbers", function()
    local function towns(levels, ...)
      local X = sgbl.vector({ ... }):as_column()
      return X:set_labels({ names = { "town" }, levels = { town = levels } }):column("town")
    end
    local all = { "Bergen", "Lund", "Oslo" }
    local own = { towns({ "Lund", "Oslo" }, 2, 1), towns({ "Bergen", "Oslo" }, 2, 1) }
    local shared = { towns(all, 3, 2), towns(all, 3, 1) }
    for kind, key in pairs({ scatter = "x", lines = "y", histogram = "values" }) do
      local function draw(columns)
        local list = {}
        for index, column in ipairs(columns) do
          list[index] = { y = kind == "scatter" and { 5, 6 } or nil }
          list[index][key] = column
        end
        return svg_of(kind, list)
      end
      assert.equal(draw(shared), draw(own))
      assert.truthy(pictures.texts(draw(own)).Bergen)
    end
    assert.error_matches(function()
      svg_of("heatmap", own[1]:as_column())
    end, 'column "town" holds text')
  end)

  it("says how to pass x and y", function()
    assert.error_matches(function()
      plot.scatter({ 1, 2 }, sgbl.range(2))
    end, "write { x = ..., y = ... }", 1, true)
  end)

  it("draws error bars of the given length", function()
    local bars = pictures.strokes(svg_of("scatter", { y = { 0, 1 }, error = { 1, 3 } }), BLUE)
    assert.near(3, (bars[2][2].y - bars[2][1].y) / (bars[1][2].y - bars[1][1].y), 0.01)
  end)
end)

describe("sgbl.plot.histogram", function()
  it("draws bars as high as the counts, or as the densities", function()
    local values, edges = { 0, 0.5, 1, 1.5, 2, 2.5, 2.9, 3 }, { 0, 1, 3 }
    for density, ratio in pairs({ [false] = 2 / 6, [true] = 2 / 3 }) do
      local svg = svg_of("histogram", values, { bins = edges, density = density })
      local outline = pictures.strokes(svg, BLUE)[1]
      assert.near(ratio, share(outline[1].y, outline[2].y, outline[4].y), 1e-3)
    end
  end)
end)

describe("sgbl.plot.heatmap", function()
  local options = { size = { 4, 4 }, dpi = 30, colormap = "gray" }

  it("shows row 1 on top and leaves NaN blank", function()
    local png = pictures.draw("png", plot.heatmap, { { 0, 1, 2 }, { 4, 5, NAN } }, options)
    local pixel = pictures.pixels(png)
    assert.near(0, pixel(0.2, 0.25)[1], 1)
    assert.near(51, pixel(0.45, 0.25)[1], 1)
    assert.near(102, pixel(0.7, 0.25)[1], 1)
    assert.near(204, pixel(0.2, 0.7)[1], 1)
    assert.near(255, pixel(0.7, 0.7)[1], 1)
  end)

  it("shows row 1 at the bottom when the rows have places", function()
    local placed = { y = { 10, 20 }, size = options.size, dpi = 30, colormap = "gray" }
    local pixel = pictures.pixels(pictures.draw("png", plot.heatmap, { { 0 }, { 1 } }, placed))
    assert.same({ 255, 0 }, { pixel(0.5, 0.25)[1], pixel(0.5, 0.7)[1] })
  end)
end)

describe("sgbl.plot.images", function()
  it("reads a picture line by line, and the grid row by row", function()
    local options = { size = { 4, 4 }, dpi = 30, width = 2, cols = 1 }
    local png = pictures.draw("png", plot.images, { { 0, 1, 2, 3 }, { 4, 5, 0, 0 } }, options)
    local pixel = pictures.pixels(png)
    for value, place in pairs({ { 0.6, 0.12 }, { 0.4, 0.3 }, { 0.6, 0.3 }, { 0.4, 0.7 } }) do
      assert.near(51 * value, pixel(place[1], place[2])[1], 1)
    end
  end)

  it("takes red, green and blue in turn", function()
    local options = { size = { 4, 4 }, dpi = 30, width = 2, channels = 3 }
    local pixel =
      pictures.pixels(pictures.draw("png", plot.images, { 1, 0, 0.2, 0, 0, 1 }, options))
    assert.same({ { 255, 51, 0 }, { 0, 0, 255 } }, { pixel(0.25, 0.5), pixel(0.75, 0.5) })
  end)

  it("is drawn in characters for the terminal", function()
    local text = pictures.draw("txt", plot.images, { 1, 0, 1, 1 })
    local top, bottom = text:match("^%s*(@+)\n"), text:match("(@+)\n$")
    assert.near(2, #bottom / #top, 0.1)
  end)
end)

describe("sgbl.plot.panels", function()
  it("fills the grid row by row, under one title", function()
    local texts = pictures.texts(svg_of("panels", {
      { "lines", { 1, 2 }, title = "first" },
      false,
      { "histogram", { 1, 2 }, title = "third" },
      { "scatter", { 1, 2 }, title = "fourth" },
    }, { title = "all", xlabel = "shared" }))
    assert.near(texts.first.x, texts.third.x, 0.1)
    assert.near(texts.third.y, texts.fourth.y, 0.1)
    assert.is_true(texts.all.y < texts.first.y and texts.first.y < texts.third.y)
    assert.is_true(texts.third.x < texts.all.x and texts.all.x < texts.fourth.x)
    assert.truthy(texts.shared)
  end)

  it("lets no setting pass from one panel or figure to the next", function()
    local plain = { "lines", { 1, 2, 4 }, xrange = { 0, 4 } }
    local before = svg_of("panels", { plain })
    local svg = svg_of("panels", { { "lines", { y = { 1, 9 }, color = 2 }, logy = true }, plain })
    local line = pictures.strokes(svg, BLUE)[1]
    assert.near(1 / 3, share(line[1].y, line[2].y, line[3].y), 1e-3)
    assert.equal(before, svg_of("panels", { plain }))
  end)
end)

describe("sgbl.plot.trace", function()
  it("draws each chain of the chosen parameter", function()
    local chains = { { { 9, 1 }, { 9, 2 }, { 9, 5 } }, { { 9, 5 }, { 9, 3 }, { 9, 1 } } }
    local options = { names = "x[2]", legend = false }
    local svg = svg_of("trace", chains, options)
    for color, middle in pairs({ [BLUE] = 0.25, [VERMILLION] = 0.5 }) do
      local line = pictures.strokes(svg, color)[1]
      assert.near(middle, share(line[1].y, line[2].y, line[3].y), 1e-3)
    end
    assert.equal(svg, svg_of("trace", sgbl.draws(chains), options))
  end)
end)

describe("a plot", function()
  it("is a complete file of the right size when the call returns", function()
    local png = pictures.draw("PNG", plot.lines, { 1, 2 }, { size = { 3, 2 }, dpi = 50 })
    assert.same({ 150, 100 }, { table.unpack({ string.unpack(">I4I4", png, 17) }, 1, 2) })
    assert.equal("IEND", png:sub(-8, -5))
    local pdf = pictures.draw("pdf", plot.panels, { { "lines", { 1, 2 } }, { "lines", { 2, 1 } } })
    assert.matches("^%%PDF.*%%%%EOF\n$", pdf)
    assert.matches("^<%?xml.*</svg>%s*$", svg_of("lines", { 1, 2 }))
  end)

  it("is drawn for any numbers, however odd", function()
    local odd = { 0, 1, -1, 1 + 2e-16, NAN, INF, -INF, 1e308, -1e300, 1e300, 5e-324, 1e-295, 1e15 }
    table.insert(odd, math.maxinteger)
    table.insert(odd, math.mininteger)
    local function draw_odd(count)
      local list = {}
      for index = 1, count do
        list[index] = odd[math.random(#odd)]
      end
      return list
    end
    stub(require("sgbl.log"), "info")
    finally(function()
      require("sgbl.log").info:revert()
    end)
    math.randomseed(1)
    for round = 1, 40 do
      local count, logs = math.random(0, 3), { logx = round % 3 == 0, logy = round % 4 == 0 }
      local series = { x = draw_odd(count), lower = draw_odd(count), upper = draw_odd(count) }
      series.y, series.label = draw_odd(count), "odd"
      local grid = { draw_odd(2), draw_odd(2) }
      local text = pictures.draw(round % 2 == 0 and "svg" or "txt", plot.panels, {
        { "lines", series, logx = logs.logx, logy = logs.logy },
        { "scatter", { y = series.y, shade = series.x }, yrange = { nil, 2 }, logy = logs.logy },
        { "histogram", series.y, logx = logs.logx, logy = logs.logy, density = round > 20 },
        { "contour", grid, logx = logs.logx },
        { round % 2 == 0 and "lines" or "heatmap", grid },
        { round % 2 == 0 and "lines" or "images", grid, width = round % 2 == 1 and 1 or nil },
      }, { title = "drawn" })
      assert.matches("drawn", text)
    end
  end)

  it("names what is wrong, and the user's line", function()
    local cases = {
      { "lines", { x = { 1 }, y = { 1, 2 } }, {}, "series 1: x has 1 values, but y has 2" },
      { "lines", { y = { 1, "a" } }, {}, 'a number at position 2 of y, got "a"' },
      { "lines", { y = { 1, nil, 3 } }, {}, "a number at position 2 of y, got nil" },
      { "lines", { y = { 1 }, lable = "a" }, {}, 'unknown option "lable".*label' },
      { "lines", { { y = { 1 } }, title = "a" }, {}, "options go in a table of their own" },
      { "lines", { y = { 1 }, lower = { 0 } }, {}, 'both "lower" and "upper"' },
      { "lines", { y = { 1 }, error = { -1 } }, {}, "error is negative at position 1" },
      { "lines", { y = sgbl.zeros(2, 3) }, {}, "expected a vector as y, got a 2 x 3 matrix" },
      { "lines", "text", {}, "expected an array or a list of series" },
      { "lines", { 1 }, { file = "a.jpg" }, "ends in .png, .svg, .pdf or .txt" },
      { "lines", { 1 }, { xrange = { 1, 1 } }, "two different numbers" },
      { "lines", { 1 }, { logy = true, yrange = { 0, 1 } }, "must be positive on a log axis" },
      { "lines", { 1 }, { file = "a.png", size = { 99, 99 } }, "at most 100 million pixels" },
      { "histogram", { 1 }, { bins = { 2, 1 } }, "bins must be finite and increasing" },
      { "heatmap", { 1, 2 }, {}, "expected a matrix" },
      { "heatmap", { { 1, 2 }, { 3 } }, {}, "row 2 of the data has 1 values, but row 1 has 2" },
      { "heatmap", sgbl.zeros(0, 3), {}, "the matrix is empty" },
      { "heatmap", sgbl.zeros(3000, 2000), {}, "at most 5000000" },
      { "heatmap", { { 1, 2, 3 } }, { x = { 1, 2, 9 } }, "evenly spaced" },
      { "contour", math.max, {}, 'a function needs "x"' },
      { "images", { { 1, 2, 3 } }, {}, "no square picture" },
      { "panels", { { "pie", {} } }, {}, "panel 1: expected one of" },
      { "panels", {}, {}, "at least one panel" },
    }
    for _, case in ipairs(cases) do
      local _, message = pcall(function()
        plot[case[1]](case[2], case[3])
      end)
      assert.matches("plot_spec.lua:%d+: sgbl.plot." .. case[1] .. ": .*" .. case[4], message)
    end
  end)
end)

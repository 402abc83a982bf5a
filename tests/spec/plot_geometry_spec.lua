-- The numbers behind the pictures: ticks, bins and contour lines.
local Axis = require("sgbl.plot.axis")
local bins = require("sgbl.plot.bins")
local contour = require("sgbl.plot.contour")
local ticks = require("sgbl.plot.ticks")

describe("ticks", function()
  local function check_labels(list, low, high, tolerance)
    local labels = 0
    for _, tick in ipairs(list) do
      assert.is_true(tick.at >= low - tolerance(low) and tick.at <= high + tolerance(high))
      if tick.label then
        labels = labels + 1
        assert.near(tick.at, tonumber(tick.label), tolerance(tick.at))
      end
    end
    assert.is_true(labels >= 2 and labels <= 10)
  end

  it("are few, inside the axis, and labeled with their own value", function()
    math.randomseed(2)
    for _ = 1, 300 do
      local low = (math.random() - 0.5) * 10 ^ math.random(-20, 20)
      local width = math.abs(low) * 10 ^ (12 * math.random() - 9)
      check_labels(ticks.linear(low, low + width, math.random(2, 8)), low, low + width, function()
        return 1e-4 * width
      end)

      low = 10 ^ (60 * math.random() - 30)
      local high = low * 10 ^ (10 ^ (4 * math.random() - 2))
      check_labels(ticks.logarithmic(low, high, math.random(2, 8), true), low, high, function(at)
        return 1e-8 * at
      end)
    end
  end)
end)

describe("bins", function()
  it("hold every value once, each between its edges", function()
    math.randomseed(3)
    for round = 1, 60 do
      local values, scale = {}, 10 ^ math.random(-9, 9)
      for index = 1, math.random(50) do
        values[index] = round % 3 == 0 and math.random(200) or scale * math.random()
      end
      local count = round % 5 == 0 and math.random(9) or nil
      local edges = bins.edges({ values }, Axis.new({ log = round % 2 == 0 }), count)
      local counts, total = bins.count(values, edges), 0
      for bin = 1, #edges - 1 do
        local inside = 0
        for _, value in ipairs(values) do
          local is_below_top = value < edges[bin + 1] or bin == #edges - 1
          inside = inside + (value >= edges[bin] and is_below_top and 1 or 0)
        end
        assert.equal(inside, counts[bin])
        total = total + inside
      end
      assert.same({ #values, count or #counts }, { total, #counts })
    end
  end)

  it("are centered on whole numbers", function()
    assert.same({ 0.5, 1.5, 2.5, 3.5 }, bins.edges({ { 1, 3 }, { 2 } }, Axis.new({})))
  end)
end)

describe("contour lines", function()
  local function pieces_of(data, options)
    local pieces = {}
    contour.chart("test", data, options).layers[1]:each_piece(function(_, ...)
      table.insert(pieces, { ... })
    end)
    return pieces
  end

  it("follow an ellipse all the way round", function()
    local pieces = pieces_of(function(x, y)
      return (x / 2) ^ 2 + (y - 1) ^ 2
    end, { xrange = { -3, 3 }, yrange = { -1, 3 }, levels = { 1 } })
    local length = 0
    for _, piece in ipairs(pieces) do
      -- Straight interpolation over a step h is off by at most h^2 / 8 times the second derivative.
      assert.near(1, (piece[1] / 2) ^ 2 + (piece[2] - 1) ^ 2, 1e-3)
      length = length + math.sqrt((piece[3] - piece[1]) ^ 2 + (piece[4] - piece[2]) ^ 2)
    end
    -- Ramanujan's formula for the half-axes 2 and 1.
    assert.near(math.pi * (9 - math.sqrt(35)), length, 0.01)
  end)

  it("pass a saddle on the side that its center calls for", function()
    for level, gap in pairs({ [0.25] = 0.25, [0.75] = 0.25 }) do
      local pieces = pieces_of({ { 1, 0 }, { 0, 1 } }, { levels = { level } })
      assert.equal(2, #pieces)
      for _, piece in ipairs(pieces) do
        assert.near(gap, math.abs(piece[3] - piece[1]), 1e-12)
      end
    end
  end)

  it("leave out cells with a corner that is not finite", function()
    local pieces = pieces_of({ { 0, 0, 0 / 0 }, { 2, 2, 2 } }, { levels = { 1 } })
    assert.same({ { 2, 1.5, 1, 1.5 } }, pieces)
  end)
end)

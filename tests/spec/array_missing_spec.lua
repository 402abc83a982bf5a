local oracle = require("support.array_oracle")
local same, fails = oracle.same, oracle.fails

local NAN = 0 / 0

-- Every pair of false, true and missing.
local A = sgbl.vector({ 0, 0, 0, 1, 1, 1, NAN, NAN, NAN })
local B = sgbl.vector({ 0, 1, NAN, 0, 1, NAN, 0, 1, NAN })

local function side_by_side(a, b)
  return sgbl.concat({ a, b }, { over = "columns" })
end

local LOGIC = {
  ["a & b"] = function(a, b)
    return a:gt(0.5) & b:ge(0.5)
  end,
  ["a | b"] = function(a, b)
    return a:gt(0.5) | b:ge(0.5)
  end,
  ["~a"] = function(a)
    return ~a:le(0.5)
  end,
  any = function(a, b)
    return side_by_side(a, b):gt(0.5):any({ over = "columns" })
  end,
  all = function(a, b)
    return side_by_side(a, b):gt(0.5):all({ over = "columns" })
  end,
  where = function(a)
    return sgbl.where(a:lt(0.5), 3, 4)
  end,
}

-- The answer is known if it is the same whatever the missing values are.
local function by_enumeration(logic)
  local answers = {}
  for i = 1, #A do
    local a = A[i] == A[i] and sgbl.zeros(4):fill(A[i]) or sgbl.vector({ 0, 0, 1, 1 })
    local b = B[i] == B[i] and sgbl.zeros(4):fill(B[i]) or sgbl.vector({ 0, 1, 0, 1 })
    local possible = logic(a, b)
    answers[i] = possible:min() == possible:max() and possible[1] or NAN
  end
  return answers
end

describe("a missing value", function()
  for name, logic in pairs(LOGIC) do
    it("leaves " .. name .. " open only where it matters, in a model too", function()
      local expected = by_enumeration(logic)
      same(expected, logic(A, B))
      same(expected, logic(A:to("float"), B:to("float")))
      local model = sgbl.model({
        parameters = { x = sgbl.real() },
        generated = function(p)
          return { answer = logic(A + 0 * p.x, B + 0 * p.x) }
        end,
      })
      same(expected, model:constrain({ 1 }).answer)
    end)
  end

  it("is selected by neither a test nor its opposite", function()
    local x = sgbl.vector({ 5, NAN, -1 })
    same({ 5 }, x[x:gt(0)])
    same({ -1 }, x[~x:gt(0)])
    same({ 1, 3 }, x:ne(0):find())
    assert.equal(2, x:ne(0):count_nonzero())
    assert.equal(2, x:as_column():to("sparse"):ne(0):count_nonzero())
    assert.same({ false, false }, { x:gt(9):any(), x:lt(9):all() })
    same({ NAN, 0.5 }, { x:gt(0):mean(), x:gt(0):mean({ skip_nan = true }) })
  end)

  it("is not recoded as the baseline by a write through a mask", function()
    local x, group = sgbl.vector({ 5, NAN, -1 }), sgbl.zeros(3)
    fails("the mask is missing at position 2", function()
      group[x:gt(0)] = 1
    end)
    same({ 0, 0, 0 }, group)
    group[x:gt(0) & ~x:isnan()] = 1
    x[x:lt(0)] = 0
    same({ { 1, 0, 0 }, { 5, NAN, 0 } }, sgbl.matrix({ group, x }))
  end)

  it("in a factor stops a model, which names the column", function()
    local sex = sgbl.vector({ 1, 2, NAN })
    sex:set_labels({ names = { "sex" }, levels = { sex = { "F", "M" } } })
    for _, trace in ipairs({ true, false }) do
      fails('missing values (NaN) in "sex"', function()
        sgbl
          .model({
            parameters = { b = sgbl.real() },
            data = { sex = sex, y = { 0, 1, 1 } },
            log_likelihood = function(p, d)
              return sgbl.dist.normal(p.b * d.sex:eq("M"), 1):log_pdf(d.y)
            end,
            trace = trace,
          })
          :init({ seed = 1 })
      end)
    end
  end)
end)

local catalog = require("sgbl.help.catalog")
local comments = require("sgbl.help.comments")
local examples = require("support.examples")
local lookup = require("sgbl.help.lookup")
local outline = require("sgbl.help.outline")
local rules = require("support.help_rules")
local search = require("sgbl.help.search")
local sgbl = require("sgbl")

describe("reading doc comments", function()
  it("finds text, examples, types and definitions", function()
    local options, fit, bare = table.unpack(comments.read(
      "x.lua",
      table.concat({
        "---@class sgbl.A: sgbl.B",
        "---@field step? fun(i: integer): boolean, string called",
        "---  each time",
        "---@field package secret number",
        "",
        "---Fits. More.",
        "---```lua",
        "---fit()",
        "---```",
        "---@param data table<string, number> | nil rows",
        "function Rbm:fit(data, ...)",
        "end",
        "function Rbm:bare() end",
      }, "\n")
    ))
    local step_type = "fun(i: integer): boolean, string"
    local step = { name = "step", optional = true, type = step_type, text = "called each time" }
    assert.same(
      { "sgbl.A", { "sgbl.B" }, { step } },
      { options.class, options.parents, options.fields }
    )
    assert.same({ "Rbm:fit", 11, "Fits. More." }, { fit.name, fit.line, fit.text })
    assert.same({ { "fit()" }, { "data", "..." } }, { fit.examples, fit.arguments })
    assert.equal("table<string, number> | nil", fit.parameters[1].type)
    assert.same({ "Rbm:bare", "" }, { bare.name, bare.text })
  end)
end)

describe("help", function()
  local function heading(subject)
    return lookup.describe(subject):match("^[^(\n]*")
  end

  it("is found by value: functions in C and Lua, methods, modules and objects", function()
    assert.equal("sgbl.threads", heading(sgbl.threads))
    assert.equal("sgbl.optim.adam", heading(sgbl.optim.adam))
    assert.equal("sgbl.optim", heading(sgbl.optim))
    assert.equal("Array", heading(sgbl.zeros(1)))
    assert.equal("Array:sum", heading(sgbl.zeros(1).sum))
    assert.equal("Rng:stream", heading(sgbl.rng(1).stream))
  end)

  it("is found for every topic by its own name", function()
    for _, topic in ipairs(catalog.topics) do
      assert.equal(outline.heading(topic), lookup.describe(topic.name):match("[^\n]*"))
    end
  end)

  it("is found by short names and through variables", function()
    assert.equal("sgbl.optim.adam", heading("optim.adam"))
    assert.equal("sgbl.optim.adam", heading("adam"))
    assert.equal("Rng:stream", heading("Rng.stream"))
    _G.generator = sgbl.rng(1)
    assert.equal("Rng:stream", heading("generator:stream"))
    assert.equal("Rng", heading("generator.seed"))
    _G.generator = nil
  end)

  it("shows options, inherited ones too, with defaults and an example", function()
    local page = lookup.describe("optim.sgd")
    assert.matches("Options:.*momentum[^\n]*default 0.*weight_decay.*Example:", page)
  end)

  it("says so when there is none", function()
    assert.matches('did you mean "threads"', lookup.describe("threds"))
    for _, subject in ipairs({ 0 / 0, false, {}, print, heading, io.stdout, "", "a..b", "%(" }) do
      assert.matches("^no help", lookup.describe(subject))
    end
  end)

  it("is searched for all of the words, in any case", function()
    assert.matches("sgbl.optim.sgd", search("MOMENTUM"), 1, true)
    assert.matches("^nothing matches", search("momentum [zebra"))
  end)
end)

describe("the checks of the documentation", function()
  local function topic_from(source)
    return { name = "sgbl.f", kind = "function", comment = comments.read("f.lua", source)[1] }
  end

  it("notice what is missing", function()
    assert.matches("needs a doc comment", rules.comment({ name = "sgbl.f" })[1])
    local topic = topic_from("---@param options table\nfunction sgbl.f(x, options)")
    local report = table.concat(rules.comment(topic), "\n")
    assert.matches("sentence.*example.*each option.*@param for x", report)
    assert.matches("takes the option size", rules.options(topic, { size = true })[1])
  end)

  it("notice an example that fails or exits early", function()
    local failing = { { place = "first", line = 1, code = "error('42', 0)" } }
    local early_exit = { { place = "second", line = 1, code = "os.exit(0)" } }
    local failures = examples.run({ failing, early_exit })
    assert.equal("first fails: 42", failures[1])
    assert.matches("^second ended the process", failures[2])
  end)
end)

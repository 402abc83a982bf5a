-- Every public name has help, and every example runs. For one file or module alone:
--   build/sgbl tests/run.lua tests/spec/documentation_spec.lua --filter optim
local catalog = require("sgbl.help.catalog")
local examples = require("support.examples")
local rules = require("support.help_rules")
local sorted_keys = require("sgbl.base.sorted_keys")

local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

local function assert_none(problems)
  if #problems > 0 then
    error("\n  " .. table.concat(problems, "\n  "), 0)
  end
end

local function problems_of(topics)
  local problems, jobs = {}, {}
  for _, topic in ipairs(topics) do
    append(problems, rules.comment(topic))
    append(problems, topic.type and rules.methods(topic) or {})
    for _, code in ipairs(topic.comment and topic.comment.examples or {}) do
      table.insert(jobs, { { place = "the example of " .. topic.name, line = 1, code = code } })
    end
  end
  if #jobs > 0 then
    local failures, options = examples.run(jobs)
    append(problems, failures)
    for _, topic in ipairs(topics) do
      append(problems, rules.options(topic, options[topic.name] or {}))
    end
  end
  return problems
end

describe("the help", function()
  local by_file = {}
  for _, topic in ipairs(catalog.topics) do
    local file = topic.comment and "in lua/" .. topic.comment.file or "for " .. topic.name
    by_file[file] = by_file[file] or {}
    table.insert(by_file[file], topic)
  end
  for _, file in ipairs(sorted_keys(by_file)) do
    it(file .. " is complete and its examples run", function()
      assert_none(problems_of(by_file[file]))
    end)
  end
end)

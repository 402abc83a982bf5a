local compile = require("sgbl.prompt.compile")

describe("a lone carriage return at the prompt", function()
  it("ends a comment, as it does in Lua", function()
    assert.equal(3, compile("do end; 1 -- note\r+ 2", 0).run_typed())
    assert.matches("near '%)'", compile("-- note\r)", 0).problem)
  end)
end)

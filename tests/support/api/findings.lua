-- Collects the lines of the record, and the places where the product and its help differ.
local sorted_keys = require("sgbl.base.sorted_keys")

return function()
  local findings, lines, problems = {}, {}, {}

  function findings.add(line)
    lines[line] = true
  end

  function findings.complain(format, ...)
    problems[format:format(...)] = true
  end

  function findings.lines()
    return sorted_keys(lines)
  end

  function findings.problems()
    return sorted_keys(problems)
  end

  return findings
end

# From Clang's syntax tree of sgbl/sgbl.h to a line for each name, field and enum value.
def ours: (.name // "") | test("^(sgbl|SGBL)_");

# A struct or enum that has no tag goes by the name of its typedef.
(.inner
 | map(select(.kind == "TypedefDecl") | {key: .inner[0].ownedTagDecl.id, value: .name} | select(.key))
 | from_entries) as $typedefs
| .inner[]
| .name = (.name // $typedefs[.id])
| if .kind == "FunctionDecl" and ours then
    "\(if .inline then "inline" else "function" end) \(.name): \(.type.desugaredQualType // .type.qualType)"
  elif .kind == "TypedefDecl" and ours then
    "type \(.name): \(.type.qualType)"
  elif .kind == "VarDecl" and ours then
    "variable \(.name): \(.type.qualType)"
  elif .kind == "RecordDecl" and ours then
    .name as $struct
    | [.inner[]? | select(.kind == "FieldDecl")]
    | to_entries[]
    | "field \($struct) \(.key + 101 | tostring[1:]) \(.value.name): \(.value.type.qualType)"
  elif .kind == "EnumDecl" then
    (.name // "int") as $type
    | foreach (.inner[] | select(ours)) as $constant (-1;
        first($constant | .. | .value? // empty | tonumber) // . + 1;
        "constant \($type) \($constant.name) = \(.)")
  else
    empty
  end

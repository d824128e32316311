-- Generated from spec/catalogue.json by `npm run generate`.
return {
  ["hello"] = { signature = "s[*s", code = 1, direction = "client", required = 0, items = {
    { name = "name", type = "s" },
    { name = "options", type = "[*s" },
  } },
  ["olleh"] = { signature = "s[*s", code = 2, direction = "both", required = 0, items = {
    { name = "name", type = "s" },
    { name = "options", type = "[*s" },
  } },
  ["bye"] = { signature = "s", code = 3, direction = "both", required = 0, items = {
    { name = "reason", type = "s" },
  } },
  ["error"] = { signature = "ss", code = 4, direction = "both", required = 2, items = {
    { name = "code", type = "s" },
    { name = "explanation", type = "s" },
  } },
  ["ping"] = { direction = "both", required = 0, items = {} },
  ["pong"] = { direction = "both", required = 0, items = {} },
  ["chatMSG"] = { signature = "si", code = 5, direction = "both", required = 2, items = {
    { name = "text", type = "s" },
    { name = "channel", type = "i" },
  } },
  ["controlDef"] = { signature = "ssiiii", code = 6, direction = "server", required = 6, items = {
    { name = "name", type = "s" },
    { name = "description", type = "s" },
    { name = "id", type = "i" },
    { name = "min", type = "i" },
    { name = "max", type = "i" },
    { name = "continuous", type = "i" },
  } },
  ["control"] = { signature = "ii", code = 7, direction = "client", required = 2, items = {
    { name = "id", type = "i" },
    { name = "value", type = "i" },
  } },
  ["object"] = { signature = "ii[3f", code = 8, direction = "server", required = 3, items = {
    { name = "id", type = "i" },
    { name = "mesh", type = "i" },
    { name = "position", type = "[3f" },
  } },
  ["objectDef"] = { signature = "si", code = 9, direction = "server", required = 2, items = {
    { name = "url", type = "s" },
    { name = "id", type = "i" },
  } },
  ["meshVRML"] = { signature = "si", code = 10, direction = "server", required = 2, items = {
    { name = "url", type = "s" },
    { name = "id", type = "i" },
  } },
  ["meshAC3D"] = { signature = "si", code = 11, direction = "server", required = 2, items = {
    { name = "url", type = "s" },
    { name = "id", type = "i" },
  } },
  ["textureSet"] = { signature = "si", code = 12, direction = "server", required = 2, items = {
    { name = "url", type = "s" },
    { name = "id", type = "i" },
  } },
  ["primary"] = { signature = "s", code = 13, direction = "server", required = 1, items = {
    { name = "url", type = "s" },
  } },
  ["contact"] = { signature = "s", code = 14, direction = "server", required = 1, items = {
    { name = "url", type = "s" },
  } },
  ["loadScript"] = { signature = "s", code = 15, direction = "server", required = 1, items = {
    { name = "url", type = "s" },
  } },
  ["objectMove"] = { signature = "ii[3ffi", code = 16, direction = "server", required = 4, items = {
    { name = "id", type = "i" },
    { name = "mesh", type = "i" },
    { name = "position", type = "[3f" },
    { name = "seconds", type = "f" },
    { name = "easing", type = "i" },
  } },
  ["objectLaunch"] = { signature = "ii[3f[3f[3ff", code = 17, direction = "server", required = 6, items = {
    { name = "id", type = "i" },
    { name = "mesh", type = "i" },
    { name = "position", type = "[3f" },
    { name = "velocity", type = "[3f" },
    { name = "acceleration", type = "[3f" },
    { name = "seconds", type = "f" },
  } },
  ["objectRotation"] = { signature = "i[3f", code = 18, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "rotation", type = "[3f" },
  } },
  ["objectTurn"] = { signature = "i[3ffi", code = 19, direction = "server", required = 3, items = {
    { name = "id", type = "i" },
    { name = "rotation", type = "[3f" },
    { name = "seconds", type = "f" },
    { name = "easing", type = "i" },
  } },
  ["objectScale"] = { signature = "i[3ffi", code = 20, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "scale", type = "[3f" },
    { name = "seconds", type = "f" },
    { name = "easing", type = "i" },
  } },
  ["objectColor"] = { signature = "i[4ffi", code = 21, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "color", type = "[4f" },
    { name = "seconds", type = "f" },
    { name = "easing", type = "i" },
  } },
  ["objectMaterial"] = { signature = "iif", code = 22, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "texture", type = "i" },
    { name = "glow", type = "f" },
  } },
  ["objectParent"] = { signature = "ii", code = 23, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "parent", type = "i" },
  } },
  ["objectRemove"] = { signature = "i", code = 24, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["meshShape"] = { signature = "is[3f", code = 25, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "shape", type = "s" },
    { name = "size", type = "[3f" },
  } },
  ["meshText"] = { signature = "isff", code = 26, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "text", type = "s" },
    { name = "height", type = "f" },
    { name = "depth", type = "f" },
  } },
  ["meshInline"] = { signature = "i[*f[*i[*f[*f", code = 27, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "vertices", type = "[*f" },
    { name = "triangles", type = "[*i" },
    { name = "colors", type = "[*f" },
    { name = "uvs", type = "[*f" },
  } },
  ["load3DS"] = { signature = "s", code = 28, direction = "server", required = 1, items = {
    { name = "url", type = "s" },
  } },
  ["meshRemove"] = { signature = "i", code = 29, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["textureRemove"] = { signature = "i", code = 30, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["camera"] = { signature = "[3f[3fffi", code = 31, direction = "server", required = 1, items = {
    { name = "position", type = "[3f" },
    { name = "rotation", type = "[3f" },
    { name = "fieldOfView", type = "f" },
    { name = "seconds", type = "f" },
    { name = "easing", type = "i" },
  } },
  ["cameraParent"] = { signature = "i", code = 32, direction = "server", required = 1, items = {
    { name = "parent", type = "i" },
  } },
  ["light"] = { signature = "is[3ff[3ff", code = 33, direction = "server", required = 3, items = {
    { name = "id", type = "i" },
    { name = "kind", type = "s" },
    { name = "color", type = "[3f" },
    { name = "intensity", type = "f" },
    { name = "position", type = "[3f" },
    { name = "range", type = "f" },
  } },
  ["lightRemove"] = { signature = "i", code = 34, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["fog"] = { signature = "[3fff", code = 35, direction = "server", required = 3, items = {
    { name = "color", type = "[3f" },
    { name = "near", type = "f" },
    { name = "far", type = "f" },
  } },
  ["sky"] = { signature = "[3f", code = 36, direction = "server", required = 1, items = {
    { name = "color", type = "[3f" },
  } },
  ["hudText"] = { signature = "is[2ff[4f", code = 37, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "text", type = "s" },
    { name = "position", type = "[2f" },
    { name = "size", type = "f" },
    { name = "color", type = "[4f" },
  } },
  ["hudBox"] = { signature = "i[2f[2f[4f", code = 38, direction = "server", required = 4, items = {
    { name = "id", type = "i" },
    { name = "position", type = "[2f" },
    { name = "size", type = "[2f" },
    { name = "color", type = "[4f" },
  } },
  ["hudRemove"] = { signature = "i", code = 39, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["soundDef"] = { signature = "is", code = 40, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "url", type = "s" },
  } },
  ["soundTone"] = { signature = "isfff", code = 41, direction = "server", required = 5, items = {
    { name = "id", type = "i" },
    { name = "wave", type = "s" },
    { name = "from", type = "f" },
    { name = "to", type = "f" },
    { name = "seconds", type = "f" },
  } },
  ["soundPlay"] = { signature = "if", code = 42, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
    { name = "volume", type = "f" },
  } },
  ["soundAt"] = { signature = "i[3ff", code = 43, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "position", type = "[3f" },
    { name = "volume", type = "f" },
  } },
  ["soundRemove"] = { signature = "i", code = 44, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["controlRemove"] = { signature = "i", code = 45, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["channelJoin"] = { signature = "is", code = 46, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
    { name = "name", type = "s" },
  } },
  ["channelLeave"] = { signature = "i", code = 47, direction = "server", required = 1, items = {
    { name = "id", type = "i" },
  } },
  ["tclcmd"] = { signature = "s", code = 48, direction = "server", required = 1, items = {
    { name = "command", type = "s" },
  } },
  ["loadJar"] = { signature = "s", code = 49, direction = "server", required = 1, items = {
    { name = "url", type = "s" },
  } },
  ["stateReset"] = { signature = "", code = 50, direction = "server", required = 0, items = {} },
  ["stateNew"] = { signature = "[*is", code = 51, direction = "server", required = 2, items = {
    { name = "ids", type = "[*i" },
    { name = "kinds", type = "s" },
  } },
  ["stateFields"] = { signature = "[*i[*ss[*i[*f[*d[*s", code = 52, direction = "server", required = 3, items = {
    { name = "ids", type = "[*i" },
    { name = "names", type = "[*s" },
    { name = "kinds", type = "s" },
    { name = "ints", type = "[*i" },
    { name = "floats", type = "[*f" },
    { name = "doubles", type = "[*d" },
    { name = "strings", type = "[*s" },
  } },
  ["stateSteps"] = { signature = "[*i[*sd[*i", code = 53, direction = "server", required = 4, items = {
    { name = "ids", type = "[*i" },
    { name = "names", type = "[*s" },
    { name = "scale", type = "d" },
    { name = "differences", type = "[*i" },
  } },
  ["stateEntries"] = { signature = "is[*i[*f[*d[*s", code = 54, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "kinds", type = "s" },
    { name = "ints", type = "[*i" },
    { name = "floats", type = "[*f" },
    { name = "doubles", type = "[*d" },
    { name = "strings", type = "[*s" },
  } },
  ["stateDelete"] = { signature = "is[*i[*f[*d[*s", code = 55, direction = "server", required = 2, items = {
    { name = "id", type = "i" },
    { name = "kinds", type = "s" },
    { name = "ints", type = "[*i" },
    { name = "floats", type = "[*f" },
    { name = "doubles", type = "[*d" },
    { name = "strings", type = "[*s" },
  } },
  ["stateSplice"] = { signature = "iiis[*i[*f[*d[*s", code = 56, direction = "server", required = 4, items = {
    { name = "id", type = "i" },
    { name = "index", type = "i" },
    { name = "count", type = "i" },
    { name = "kinds", type = "s" },
    { name = "ints", type = "[*i" },
    { name = "floats", type = "[*f" },
    { name = "doubles", type = "[*d" },
    { name = "strings", type = "[*s" },
  } },
  ["stateDrop"] = { signature = "[*i", code = 57, direction = "server", required = 1, items = {
    { name = "ids", type = "[*i" },
  } },
  ["stateSum"] = { signature = "iii", code = 58, direction = "server", required = 3, items = {
    { name = "first", type = "i" },
    { name = "last", type = "i" },
    { name = "sum", type = "i" },
  } },
  ["stateEnd"] = { signature = "d", code = 59, direction = "server", required = 1, items = {
    { name = "time", type = "d" },
  } },
  ["stateResend"] = { signature = "", code = 60, direction = "client", required = 0, items = {} },
  ["resumeAck"] = { signature = "i", code = 61, direction = "both", required = 1, items = {
    { name = "handled", type = "i" },
  } },
  ["timeAsk"] = { signature = "d", code = 62, direction = "client", required = 1, items = {
    { name = "mark", type = "d" },
  } },
  ["timeNow"] = { signature = "dd", code = 63, direction = "server", required = 2, items = {
    { name = "mark", type = "d" },
    { name = "time", type = "d" },
  } },
  ["objectTrack"] = { signature = "ii[3iii", code = 64, direction = "server", required = 5, items = {
    { name = "id", type = "i" },
    { name = "mesh", type = "i" },
    { name = "position", type = "[3i" },
    { name = "heading", type = "i" },
    { name = "moment", type = "i" },
  } },
  ["walkBody"] = { signature = "ii[3ffffffff", code = 65, direction = "server", required = 2, items = {
    { name = "terrain", type = "i" },
    { name = "eye", type = "i" },
    { name = "size", type = "[3f" },
    { name = "speed", type = "f" },
    { name = "jump", type = "f" },
    { name = "gravity", type = "f" },
    { name = "knee", type = "f" },
    { name = "slope", type = "f" },
    { name = "pace", type = "f" },
    { name = "scale", type = "f" },
  } },
  ["walkAt"] = { signature = "i[3f[3fi", code = 66, direction = "server", required = 2, items = {
    { name = "step", type = "i" },
    { name = "position", type = "[3f" },
    { name = "velocity", type = "[3f" },
    { name = "grounded", type = "i" },
  } },
  ["walkFace"] = { signature = "ff", code = 67, direction = "server", required = 1, items = {
    { name = "heading", type = "f" },
    { name = "pitch", type = "f" },
  } },
  ["walkRemove"] = { signature = "", code = 68, direction = "server", required = 0, items = {} },
  ["walkStep"] = { signature = "iiiiiffi", code = 69, direction = "client", required = 8, items = {
    { name = "step", type = "i" },
    { name = "milliseconds", type = "i" },
    { name = "forward", type = "i" },
    { name = "sideways", type = "i" },
    { name = "jump", type = "i" },
    { name = "heading", type = "f" },
    { name = "pitch", type = "f" },
    { name = "moment", type = "i" },
  } },
  ["chatEcho"] = { signature = "i", direction = "server", required = 1, items = {
    { name = "isOn", type = "i" },
  } },
  ["call"] = { signature = "iss", direction = "client", required = 2, is_call = true, items = {
    { name = "id", type = "i" },
    { name = "name", type = "s" },
    { name = "input", type = "s" },
  } },
  ["result"] = { signature = "is", direction = "server", required = 2, is_call = true, items = {
    { name = "id", type = "i" },
    { name = "result", type = "s" },
  } },
  ["refusal"] = { signature = "iss", direction = "server", required = 3, is_call = true, items = {
    { name = "id", type = "i" },
    { name = "code", type = "s" },
    { name = "text", type = "s" },
  } },
}

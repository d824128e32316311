import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // With relative URLs, the built page also works under a path such as https://example.org/game/.
  base: "./",
  build: { outDir: "dist/page" },
  clearScreen: false,
});

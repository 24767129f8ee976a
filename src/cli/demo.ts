import { playDemo } from "../local/demo/play.ts";
import { playRecipe } from "../local/demo/recipe.ts";

export async function demo({ recipe }: { readonly recipe?: string }): Promise<void> {
  await (recipe === undefined ? playDemo(console.log) : playRecipe(recipe, console.log));
}

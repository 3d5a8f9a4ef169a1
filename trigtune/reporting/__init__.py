"""Result models and their renderings."""

"""How each network is trained."""

from uw_enhance_ros.training.recipes.base import Recipe
from uw_enhance_ros.training.recipes.dlrnet import DLRNetRecipe
from uw_enhance_ros.training.recipes.rovnet import RovNetRecipe
from uw_enhance_ros.training.recipes.uw_aae import UWAAERecipe

__all__ = ["RECIPES", "Recipe"]

RECIPES: dict[str, type[Recipe]] = {
    "rovnet": RovNetRecipe,
    "dlrnet": DLRNetRecipe,
    "uw_aae": UWAAERecipe,
}

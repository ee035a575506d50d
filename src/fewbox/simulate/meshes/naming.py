"""Which form a mesh belongs to, by its name."""

import re

import numpy as np

from fewbox.simulate.forms import FORMS, HELD_OUT_KINDS, OUTDOOR_PLACES, Form
from fewbox.simulate.meshes.library import Mesh

# Anything like a held-out kind stays out, so that those kinds are new to a model trained with meshes.
_LIKE_HELD_OUT = "|".join(
    [
        *HELD_OUT_KINDS,
        "ladder",
        r"(^|_)cone",
        "reel",
        "trestle",
        "grill",
        r"boat$",
        r"(^|_)tent$",
        "palm_tree",
    ]
)
# Sweet Home 3D's sets of several objects, floor coverings, and things that make sense only in their place.
_UNUSABLE = (
    r"rug|carpet|mat$|tatami|cutlery|contemporary|^box$|class_seat|armchair_ottoman|opened_|lying_|sitting_|"
    r"shower_|railing|fence|column|ceiling|cooktop|induction|chimney|garage|elevator|shutter|blind|pool$|sandpit|"
    r"french_window|sliding_window|arched|^island_extension|mezzanine|air_mattress|sleeping_bag|track_lights|"
    r"fluorescent|^bill_|^tool$|^screen$|^short$|^skirt$|^trousers$|^dress$|^socket$|bidet|osaka|ryokan|sink_cabinet"
)
# Plain boxes and slabs: as kinds of their own they would differ from a carton or a cabinet in name alone.
_FEATURELESS = (
    r"aquarium|freezer|^safe|trunck|locked_|hashtray|dvd_|amplifier|playstation|^entry_|number_lock|iphone|"
    r"mobile_phone|tablet$|letters_box|_sign|thermometer|_socket|electronic_scale|newspaper|chopping|card_game"
)
# The first pattern that matches the whole name gives the form.
_SYNONYMS = {
    "night_stand": r"bedside_table|nightstand",
    "dresser": r"dresser.*|chest|changing_table",
    "desk": r"(wooden_)?desk|desk_table|dressing_table",
    "crib": r"baby_bed",
    "bunk_bed": r"bunk_bed",
    "bed": r"(.*_)?bed|futon",
    "sofa": r"(.*_)?(sofa|couch)(_.*)?",
    "armchair": r".*armchair",
    "stool": r"bar_(chair|stool)",
    "lounger": r"(deck|relax|beach)_chair|pool_lounge",
    "high_chair": r"baby_high_chair",
    "chair": r"(.*_)?chair(_with_cushion)?",
    "bench": r"(painted_|concrete_|piano_)bench|(little|wood)_bank",
    "ottoman": r"puff",
    "coffee_table": r"coffee_table",
    "game_table": r"(pool|football)_table|table_tennis",
    "table": r"(.*_)?table(_with_tablecloth)?|workbench",
    "bookshelf": r"(full_)?bookcase|(vertical_)?shelves",
    "tv_stand": r"television_cabinet",
    "wall_cabinet": r"(small_)?upper_.*cabinet|glass_door_cabinet",
    "filing_cabinet": r"filing_cabinet",
    "counter": r"island",
    "cabinet": r".*_cabinet|cupboard",
    "vanity": r"double_vanity",
    "toilet": r"toilets_unit",
    "bathtub": r"(island_)?bath|corner_bathtub",
    "sink": r"washbasin|basin|small_lavatory",
    "refrigerator": r"(large_)?fridge",
    "stove": r"(large|propane)_stove",
    "oven": r".*_oven",
    "range_hood": r"hood",
    "washing_machine": r"clothes_washing_machine|dryer_machine",
    "garbage_bin": r"dustbin|.*trash_?can|recycling_bin",
    "door": r"(.*_)?door(_with_panes)?",
    "window": r".*window.*",
    "curtain": r"curtain",
    "picture": r"frame_.*",
    "whiteboard": r"white_board",
    "wall_television": r"wall_flat_tv",
    "television": r"tv(_16_9)?",
    "monitor": r"apple_imac.*",
    "laptop": r"apple_ibook",
    "printer": r"inkjet.*",
    "coffee_maker": r"coffee_(brewer|machine)",
    "pendant_lamp": r"hanging_light|chandelier_lamp",
    "table_lamp": r"(little_|pedestal_vase_)?lamp",
    "plant": r".*plant|cactus|orchids|bamboo|spathiphyllum|yucca|"
    r"tulips|white_lily|flowers|ficus|bonsai_tree|bush",
    "hedge": r"high_hedge",
    "person": r"(holding_|mannequin_)?(male|female|boy|girl)(_.*)?",
    "bicycle": r"bike",
    "guitar": r"electric_guitar",
    "shipping_box": r"(open_)?cardboard_box",
    "carton": r"medicine_box|gift",
    "basket": r"clothes_basket",
    "mug": r"coffee_(mug|cup)|creamer",
    "cup": r"plastic_cup|(beer_)?glass",
    "goblet": r"cocktail_glass",
    "bottle": r"(wine|beer|baby|yogurt|medicine)_bottle|flacon|soap",
    "bowl": r"bowl_with_.*",
    "plate": r"oval_plate",
    "pot": r"large_pan|sugar|pottery",
    "milk_carton": r"milk",
    "teapot": r"boiler",
    "roll": r"tape|paper_towel_holder",
    "motorbike": r"yamaha.*",
    "jar": r"old_jar|cosmetics_pot",
    "ball": r"basketball|soccer_ball",
    "shoe": r"sneakers|woman_shoes|mocassin|bootie|slippers",
    "soft_toy": r"teddy_bear",
    "toy_car": r"car_model",
    "telephone": r"phone",
    "water_heater": r".*_water_heater",
    "air_conditioner": r"air_conditioning_internal_unit",
    "fan": r"table_fan|rigged_fan",
    "dog": r"bulldog",
    "cat": r"siamese_cat",
    "thing": r"rock|wood_logs|folded_clothes|steak|french_fries",
}


def form_of(mesh: Mesh) -> Form | None:
    """A procedural form of the same meaning, a new form named after the mesh, or None if it is of no use."""
    name = re.sub(r"\W+", "_", mesh.name.lower()).strip("_")
    sides = np.ptp(mesh.vertices, axis=0)
    longest = float(sides.max())
    catalogued = bool(mesh.group)  # a person's own meshes are all wanted, under the names they gave
    if catalogued and (
        re.search(f"{_LIKE_HELD_OUT}|{_UNUSABLE}|{_FEATURELESS}", name)
        or not 0.09 <= longest <= 3.1
        or np.median(sides) < 0.03
    ):
        return None
    if catalogued:
        name = next((form for form, pattern in _SYNONYMS.items() if re.fullmatch(pattern, name)), name)
    if name == "armchair" and mesh.group == "Office":
        name = "office_chair"
    if name in FORMS and FORMS[name].place not in OUTDOOR_PLACES:
        return FORMS[name] if not catalogued or _fits(FORMS[name], longest, mesh.elevation) else None
    if longest <= 0.36:
        return Form(name, name, "small")
    if mesh.elevation > 1.0 or (mesh.elevation > 0.2 and sides[1] < 0.25 < sides[2]):
        return Form(name, name, "hung", elevation=(0.8 * mesh.elevation, mesh.elevation))
    if longest < 0.62:
        return Form(name, name, "top")
    return Form(name, name, "hall" if mesh.group in ("Exterior", "Vehicles") else "floor")


def _fits(form: Form, longest: float, elevation: float) -> bool:
    """Catalogues give one word to different things: a doll's chair, wall shelves, a wall lamp."""
    if form.place == "small":
        return longest < 0.46
    if form.place == "top":
        return longest < 1.3 and elevation < 1.1
    return form.place in ("hung", "fitted") or (longest > 0.3 and (elevation < 0.45 or form.name == "plant"))

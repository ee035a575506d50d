"""The procedural forms. A form is one way to build an object; a kind, such as "chair", may have several."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fewbox.simulate.forms import (
    animals,
    beds,
    cars,
    cycles,
    fittings,
    handheld,
    held_out,
    held_out_outdoors,
    household,
    industrial,
    markers,
    people,
    scenery,
    seating,
    shrubs,
    storage,
    street,
    tables,
    trees,
    trucks,
    yard,
)
from fewbox.simulate.forms.assemblies import assembly, thing
from fewbox.simulate.sketch import Sketch

Build = Callable[[Sketch], None]


@dataclass(frozen=True)
class Form:
    name: str
    kind: str  # the label of its boxes
    # Where it goes: "wall" (standing against one), "floor", "hung" (on a wall), "top" (on furniture),
    # "small" (on a table top or furniture), "hall" (on a hall's floor), "any" (resized to suit), or
    # "fitted" (only where a room's plan asks for it). Outdoors: "road" (vehicles), "walk" (people, cycles
    # and animals), "street" (street furniture), "yard" (machines and stores), "marker" (cones and the like),
    # "tree", "shrub" (low plants and rocks), or "scenery" (long along x, and never labelled).
    place: str
    build: Build | None = None  # None: it has meshes only
    elevation: tuple[float, float] = (0.9, 1.5)  # of a hung form's underside, in metres


_KIND_OF = {
    "office_chair": "chair",
    "armchair": "chair",
    "coffee_table": "table",
    "side_table": "table",
    "bunk_bed": "bed",
    "wall_cabinet": "cabinet",
    "vanity": "cabinet",
    "table_lamp": "lamp",
    "floor_lamp": "lamp",
    "wall_television": "television",
    "shipping_box": "carton",
    "pedestrian": "person",
    "parked_bicycle": "bicycle",
    "park_bench": "bench",
    "litter_bin": "garbage_bin",
    "wheelie_bin": "garbage_bin",
    "street_bollard": "bollard",
    "shipping_container": "container",
    "storage_tank": "tank",
    "yard_forklift": "forklift",
    "yard_dumpster": "dumpster",
}


def _forms(place: str, *builds: Build, elevation: tuple[float, float] = Form.elevation) -> list[Form]:
    return [
        Form(build.__name__, _KIND_OF.get(build.__name__, build.__name__), place, build, elevation)
        for build in builds
    ]


# fmt: off
_USUAL = [
    *_forms(
        "wall", beds.bed, beds.bunk_bed, beds.crib, seating.sofa, seating.bench, tables.desk,
        storage.night_stand, storage.dresser, storage.cabinet, storage.wardrobe, storage.bookshelf,
        storage.filing_cabinet, storage.lockers, storage.tv_stand, industrial.rack, fittings.toilet,
        fittings.bathtub, fittings.vanity, fittings.counter, fittings.stove, fittings.refrigerator,
        fittings.washing_machine, household.fireplace, household.guitar, household.water_cooler,
        household.speaker, household.computer, household.garbage_bin,
    ),
    *_forms(
        "floor", seating.chair, seating.office_chair, seating.armchair, seating.stool, seating.ottoman,
        seating.beanbag, tables.table, tables.coffee_table, tables.side_table, household.plant,
        household.floor_lamp, household.backpack, household.suitcase, household.basket, household.heap,
        household.person, household.coat_stand, household.fan, household.bicycle, household.partition,
        industrial.shipping_box, industrial.tote, industrial.trolley,
    ),
    *_forms(
        "hung", fittings.picture, fittings.mirror, fittings.whiteboard, fittings.dispenser, fittings.towel,
        storage.wall_shelf, household.wall_television, industrial.switchboard, industrial.valve,
    ),
    *_forms("hung", industrial.extinguisher, industrial.pipe, elevation=(0.3, 1.4)),
    *_forms("hung", storage.wall_cabinet, fittings.range_hood, elevation=(1.35, 1.55)),
    *_forms("hung", fittings.air_conditioner, fittings.clock, elevation=(1.7, 2.1)),
    *_forms("hung", fittings.radiator, fittings.curtain, elevation=(0.05, 0.2)),
    *_forms("hung", fittings.urinal, elevation=(0.4, 0.6)),
    *_forms("fitted", fittings.door, fittings.sink, elevation=(0, 0)),
    *_forms("fitted", fittings.window, household.pendant_lamp),
    *_forms(
        "top", household.table_lamp, household.desk_lamp, household.monitor, household.television,
        household.laptop, household.keyboard, household.printer, household.microwave, household.coffee_maker,
    ),
    *_forms(
        "hall", industrial.pallet, industrial.barrel, industrial.crate, industrial.container,
        industrial.dumpster, industrial.tank, industrial.compressor, industrial.lathe, industrial.machine,
        industrial.conveyor, industrial.forklift, industrial.gas_cylinder, industrial.tyre, industrial.sack,
        industrial.bollard, industrial.railing, industrial.stairs,
    ),
    *_forms(
        "small", handheld.carton, handheld.can, handheld.mug, handheld.cup, handheld.bowl, handheld.plate,
        handheld.pot, handheld.pan, handheld.bottle, handheld.spray_bottle, handheld.jar, handheld.jug,
        handheld.teapot, handheld.vase, handheld.goblet, handheld.milk_carton, handheld.roll, handheld.book,
        handheld.packet, handheld.ball, handheld.fruit, handheld.banana, handheld.shoe, handheld.hammer,
        handheld.screwdriver, handheld.drill, handheld.stapler, handheld.telephone, handheld.toy_car,
        handheld.soft_toy, handheld.gear, handheld.elbow, handheld.bracket, handheld.tub,
    ),
    *_forms("any", thing),
    *(Form(f"assembly_{n:03}", f"assembly_{n:03}", "any", partial(assembly, n)) for n in range(120)),
]
_HELD_OUT = _forms(
    "floor", held_out.piano, held_out.treadmill, held_out.stepladder, held_out.wheelbarrow,
    held_out.hydrant, held_out.cable_reel, held_out.easel, held_out.drill_press,
    held_out.hand_truck, held_out.satellite_dish, held_out.lectern, held_out.sawhorse, held_out.barbecue,
    held_out.pump,
)
_OUTDOOR = [
    *_forms(
        "road", cars.car, cars.van, cars.pickup, trucks.truck, trucks.bus, trucks.tram, trucks.trailer,
        trucks.caravan, trucks.camper, cycles.motorcycle,
    ),
    *_forms(
        "walk", people.pedestrian, people.pram, people.wheelchair, cycles.cyclist, cycles.parked_bicycle,
        cycles.scooter, animals.dog, animals.sheep, animals.goose,
    ),
    *_forms(
        "marker", markers.traffic_cone, markers.street_bollard, markers.traffic_drum, markers.delineator,
        markers.barrier, markers.concrete_barrier, markers.warning_sign, markers.marker_flag,
        markers.tyre_stack, markers.milestone,
    ),
    *_forms("tree", trees.conifer, trees.broadleaf, trees.fruit_tree, trees.bare_tree, trees.poplar),
    *_forms("shrub", shrubs.bush, shrubs.grass_tuft, shrubs.boulder, shrubs.stump, shrubs.fallen_log),
    *_forms(
        "scenery", scenery.hedge, scenery.thicket, scenery.fence, scenery.garden_wall, scenery.guard_rail
    ),
    *_forms(
        "street", street.park_bench, street.lamp_post, street.traffic_sign, street.traffic_light,
        street.utility_pole, street.bus_shelter, street.litter_bin, street.wheelie_bin, street.post_box,
        street.parking_meter, street.planter, street.billboard, street.phone_box, street.utility_box,
        street.bicycle_rack, street.advertising_column, street.parasol, street.market_stall, street.statue,
        street.fountain, street.swing,
    ),
    *_forms(
        "yard", yard.shipping_container, yard.skip, yard.hay_bale, yard.storage_tank, yard.silo,
        yard.yard_forklift, yard.yard_dumpster, yard.log_pile, yard.pallet_stack, yard.concrete_pipe,
        yard.generator, yard.portable_toilet, yard.shed, yard.road_roller, yard.scissor_lift, yard.quad,
        yard.golf_cart, yard.transformer, yard.solar_panel, yard.beehive,
    ),
]
_OUTDOOR_HELD_OUT = [
    *_forms(
        "yard", held_out_outdoors.tractor, held_out_outdoors.excavator, held_out_outdoors.tent,
        held_out_outdoors.boat, held_out_outdoors.cement_mixer,
    ),
    *_forms("walk", held_out_outdoors.cow),
    *_forms(
        "street", held_out_outdoors.picnic_table, held_out_outdoors.playground_slide,
        held_out_outdoors.fuel_pump,
    ),
    *_forms("tree", held_out_outdoors.palm),
]

# SUN RGB-D's ten, then ScanNet's common ones.
NAMED_KINDS = (
    "bed", "table", "sofa", "chair", "toilet", "desk", "dresser", "night_stand", "bookshelf", "bathtub",
    "cabinet", "door", "window", "picture", "counter", "curtain", "refrigerator", "sink", "garbage_bin",
)
# fmt: on

FORMS = {form.name: form for form in _USUAL + _HELD_OUT + _OUTDOOR + _OUTDOOR_HELD_OUT}
HELD_OUT_KINDS = tuple(form.kind for form in _HELD_OUT)
OUTDOOR_HELD_OUT_KINDS = tuple(form.kind for form in _OUTDOOR_HELD_OUT)
OUTDOOR_PLACES = ("road", "walk", "street", "yard", "marker", "tree", "shrub", "scenery")
# Labels that say only "some object": two of a kind need not look alike.
VAGUE_KINDS = frozenset({"heap", "machine", "thing"})

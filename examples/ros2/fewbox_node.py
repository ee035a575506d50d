"""A ROS 2 node: PointCloud2 in, tracked boxes out. It has not been run under ROS; see docs/robots.md.

python3 fewbox_node.py --ros-args -r points:=/velodyne_points -p model:=mine.safetensors
"""

from contextlib import suppress

import rclpy
from fewbox_messages import detection_array, is_stale, marker_array
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosidl_runtime_py import set_message_fields
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from fewbox import Detector, FewboxError
from fewbox.common.thresholds import DEFAULT_MIN_SCORE

PARAMETERS = {"model": "", "classes": "", "min_score": DEFAULT_MIN_SCORE, "up": "auto", "max_age": 0.5}


class FewboxNode(Node):
    def __init__(self) -> None:
        super().__init__("fewbox")
        given = {name: self.declare_parameter(name, usual).value for name, usual in PARAMETERS.items()}
        classes = given["classes"].split(",") if given["classes"] else None
        self._stream = Detector.load(given["model"] or None).stream(
            given["min_score"], given["up"], "m", classes
        )
        self._max_age = given["max_age"]
        self._outputs = [
            (self.create_publisher(kind, topic, 1), kind, fields)
            for kind, topic, fields in (
                (Detection3DArray, "~/detections", detection_array),
                (MarkerArray, "~/markers", marker_array),
            )
        ]
        # With a queue of one, a cloud that arrives during a search replaces the one that was waiting.
        newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(PointCloud2, "points", self.on_cloud, newest_only)

    def on_cloud(self, cloud: PointCloud2) -> None:
        if is_stale(cloud.header.stamp, self.get_clock().now().nanoseconds * 1e-9, self._max_age):
            advice = "Dropping clouds older than max_age. For a bag, set use_sim_time, or max_age:=0.0"
            self.get_logger().warning(advice, throttle_duration_sec=5)
            return
        try:
            found = self._stream.update(cloud)
        except FewboxError as error:
            self.get_logger().error(str(error), throttle_duration_sec=5)
            return
        for publisher, kind, fields in self._outputs:
            set_message_fields(message := kind(), fields(found, cloud.header))
            publisher.publish(message)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(FewboxNode())
    rclpy.try_shutdown()

"""The parts of the importer of ROS bags."""

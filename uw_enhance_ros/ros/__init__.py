"""The only package that imports rclpy. It moves messages; the work is done elsewhere."""

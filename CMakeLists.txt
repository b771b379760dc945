cmake_minimum_required(VERSION 3.20)
project(untrack_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

# rosidl makes the Python package and its __init__.py, so ament_python_install_package would
# clash with it. The sources are added to that package instead, and first, so that it compiles them.
ament_get_python_install_dir(python_install_dir)
set(python_package "${python_install_dir}/${PROJECT_NAME}")
install(DIRECTORY untrack_ros/ DESTINATION "${python_package}"
  PATTERN "__pycache__" EXCLUDE
  PATTERN "untrack_ros/__init__.py" EXCLUDE
)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Box.msg
  msg/FollowerStatus.msg
  msg/TopicCounts.msg
  msg/TrackStatus.msg
  srv/EnableFollower.srv
  srv/InitTarget.srv
  DEPENDENCIES builtin_interfaces std_msgs
)

file(GLOB weights CONFIGURE_DEPENDS models/*.safetensors models/*.md)
install(FILES ${weights} DESTINATION "${python_package}/models")
install(DIRECTORY msg/ DESTINATION "${python_package}/msg")  # for writing bags
install(DIRECTORY config/cameras/ DESTINATION "${python_package}/profiles")
install(DIRECTORY config/recipes/ DESTINATION "${python_package}/recipes")
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE
  PATTERN "recipes" EXCLUDE
)

# colcon ignores setup.py, and with it the console scripts. These run with the first python3 on
# the PATH, so torch may live in an active virtual environment.
function(install_script name module destination)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/scripts/${name}")
  file(GENERATE OUTPUT "${script}"
    CONTENT "#!/usr/bin/env python3
import sys

if __name__ == '__main__':
    try:
        from ${module} import main
    except KeyboardInterrupt:  # importing torch takes seconds
        sys.exit(130)
    sys.exit(main())
"
    FILE_PERMISSIONS
      OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE
  )
  install(PROGRAMS "${script}" DESTINATION "${destination}")
endfunction()

install_script(untrack untrack_ros.cli.main bin)
install_script(tracker untrack_ros.nodes.tracker.node lib/${PROJECT_NAME})
install_script(simulated_camera untrack_ros.nodes.simulation.camera lib/${PROJECT_NAME})
install_script(video_camera untrack_ros.nodes.tools.video_camera lib/${PROJECT_NAME})
install_script(replay untrack_ros.nodes.tools.replay lib/${PROJECT_NAME})
install_script(demo untrack_ros.nodes.simulation.demo lib/${PROJECT_NAME})
install_script(gimbal_follower untrack_ros.nodes.gimbal.follower lib/${PROJECT_NAME})
install_script(gimbal_demo untrack_ros.nodes.simulation.gimbal_demo lib/${PROJECT_NAME})
install_script(target_locator untrack_ros.nodes.locator.node lib/${PROJECT_NAME})
install_script(mavlink_bridge untrack_ros.nodes.gimbal.mavlink_bridge lib/${PROJECT_NAME})
install_script(example_supervisor untrack_ros.nodes.gimbal.example_supervisor lib/${PROJECT_NAME})

ament_export_dependencies(rosidl_default_runtime)
ament_package()

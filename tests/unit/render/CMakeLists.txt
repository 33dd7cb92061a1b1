folder_test(render render)
